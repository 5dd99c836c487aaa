"""Failures that a user can act on. Each message names the thing, the cause and the way out."""


class SteerablePlexError(Exception):
    """A failure whose message is fit to show as it is."""


class InputError(SteerablePlexError):
    """A scenario, a setting or a request is wrong."""


class SettingError(InputError):
    """One setting is wrong. The command line names it by its flag."""

    def __init__(self, setting: str, problem: str) -> None:
        super().__init__(setting, problem)
        self.setting, self.problem = setting, problem

    def __str__(self) -> str:
        return f"{self.setting} {self.problem}"


class TooLongError(InputError):
    """The actor could hold the call if it were shorter."""

    def __init__(self, reason: str, longest_s: int = 0) -> None:
        super().__init__(reason)
        self.longest_s = longest_s


class ModelError(SteerablePlexError):
    """A model or an endpoint cannot be loaded, or has failed."""


class BusyError(SteerablePlexError):
    """There is no room for another call just now."""

    def __init__(self, reason: str, retry_after_s: int = 5) -> None:
        super().__init__(reason)
        self.retry_after_s = retry_after_s


class ProtocolError(SteerablePlexError):
    """The agent cannot be reached, or broke the protocol."""


class AgentBusyError(ProtocolError):
    """The agent refused the call for want of room."""


def refused(reason: str, status: int) -> ProtocolError:
    """For a call that was refused with this status of HTTP's or SIP's."""
    return AgentBusyError(reason) if status in (429, 486, 503, 600) else ProtocolError(reason)


class AgentFailed(AssertionError):
    """A call that was asserted to pass has failed."""


class NoVerdictError(SteerablePlexError):
    """A call that was asserted to pass was invalid, or an error. That says nothing of the agent."""


class WordingError(SteerablePlexError):
    """One instruction cannot be turned into speech. The call can go on."""
