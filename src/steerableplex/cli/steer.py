"""`steer`: a console in which a person steers a live call."""

import sys
from typing import Any
from urllib.parse import quote

from steerableplex.cli import console
from steerableplex.core.errors import InputError, ProtocolError
from steerableplex.core.net.addresses import public_address, require_url
from steerableplex.core.net.headers import require_sendable

HELP = """\
Type a line, and the caller speaks those exact words. Or:
  /next         carry out the next goal
  /fact NAME    give one of the scenario's facts
  /keys 12#     press keys
  /repeat       say the last line again
  /do TEXT      have the LLM word an instruction, if there is one
  /now ...      any of these at once, over the agent
  /hangup       end the call, with no verdict"""

_HANG_UP = "/hangup"
_MOVES = {"/next": "next_goal", "/repeat": "repeat"}
_FIELDS = {"/fact": "fact", "/keys": "keys", "/do": "text"}
_TIMEOUT_S = 10.0


def steer(
    call_id: str = "", /, *, server: str = "http://127.0.0.1:8000", server_token: str | None = None
) -> None:
    """Steer a live call by typing: exact words, or a move such as /next, /fact, /keys or /hangup.

    Parameters
    ----------
    call_id
        The call. By default whichever one is live.
    server
        The address of `serve`, or of a `run` or `demo` with --port.
    server_token
        The server's token, if it has one.
    """
    import httpx2

    require_url("--server", server, ("http", "https"), "http://127.0.0.1:8000")
    headers = {"Authorization": f"Bearer {server_token.strip()}"} if server_token else {}
    require_sendable("server_token", headers)

    def ask(method: str, path: str = "", body: object = None) -> Any:
        try:
            answer = client.request(method, f"v1/calls{path}", json=body)
            content = answer.json() if answer.content else {}
            refusal = answer.is_error and content["detail"]
        except (httpx2.HTTPError, ValueError, LookupError, TypeError):
            way_out = "Start `serve` there, or give `run` or `demo` that --port."
            raise ProtocolError(f"No server of ours answers at {public_address(server)}. {way_out}") from None
        if answer.status_code == httpx2.codes.UNAUTHORIZED:
            raise ProtocolError("The server wants its token. Give it as --server-token.")
        if refusal:
            raise InputError(refusal)
        return content

    def obey(line: str) -> str:
        instruction = None if line == _HANG_UP else instruction_in(line)
        path = f"/{quote(call_id or _only_call(ask('GET')), safe='')}"
        if not instruction:
            ask("DELETE", path)
            return "Hanging up."
        return f"Waiting for its turn: {ask('POST', f'{path}/instructions', instruction)['text']}"

    with httpx2.Client(base_url=server, headers=headers, timeout=_TIMEOUT_S, trust_env=False) as client:
        ask("GET")
        console.err.print(HELP)
        for line in filter(None, map(str.strip, sys.stdin)):
            try:
                console.out.print(console.plain(obey(line)))
            except InputError as error:
                console.err.print(console.plain(str(error), "yellow"))


def instruction_in(line: str) -> dict[str, object]:
    """A mistyped command is refused, so that it is never spoken."""
    command, _, rest = line.partition(" ")
    if not command.startswith("/"):
        return {"say": line}
    if command == "/now" and rest:
        return {**instruction_in(rest.strip()), "trigger": {"when": "now"}}
    if command in _MOVES and not rest:
        return {"move": _MOVES[command]}
    if command in _FIELDS and rest:
        return {_FIELDS[command]: rest.strip()}
    raise InputError(
        "That is no command. Use /next, /fact NAME, /keys KEYS, /repeat, /do TEXT, /now or /hangup."
    )


def _only_call(calls: list[dict[str, Any]]) -> str:
    if len(calls) == 1:
        return str(calls[0]["call_id"])
    names = ", ".join(call["call_id"] for call in calls)
    raise InputError(
        f"Several calls are live. Start `steer` with one of: {names}" if calls else "No call is live."
    )
