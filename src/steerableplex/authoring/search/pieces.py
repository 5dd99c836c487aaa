"""The pieces of a scenario that can be left out, and the scenario that the others make."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from steerableplex.core.scenario.check import Check
from steerableplex.core.scenario.model import Goal, LineConditions, Scenario

Kind = Literal["goal", "provocation", "interruption", "line", "caller", "fact", "reply", "check"]

_OF_THE_CALLER = ("voice", "delivery", "pace", "persona", "style")


@dataclass(frozen=True, slots=True, order=True)
class Piece:
    kind: Kind
    index: int = 0
    """That of the goal, the reply or the check. A provocation and an interruption have their goal's."""
    key: str = ""
    place: int = 0
    """A provocation's, among those of its goal."""

    @property
    def is_content(self) -> bool:
        """It is something that the caller says, and not how that reaches the agent."""
        return self.kind in ("goal", "fact", "reply")


Pieces = frozenset[Piece]


def pieces_of(scenario: Scenario) -> list[Piece]:
    def given(part: Scenario | LineConditions, keys: tuple[str, ...]) -> Iterator[str]:
        return (key for key in keys if getattr(part, key) != type(part).model_fields[key].default)

    goals = list(enumerate(scenario.goals))
    return [
        *(Piece("goal", at) for at, _ in goals),
        *(Piece("provocation", at, place=place) for at, goal in goals for place in range(len(goal.provoke))),
        *(Piece("interruption", at) for at, goal in goals if goal.interrupt_after is not None),
        *(Piece("line", key=key) for key in given(scenario.line, tuple(LineConditions.model_fields))),
        *(Piece("caller", key=key) for key in given(scenario, _OF_THE_CALLER)),
        *(Piece("fact", key=key) for key in scenario.facts),
        *(Piece("reply", at) for at in range(len(scenario.replies))),
        *(Piece("check", at) for at in range(len(scenario.expect))),
    ]


def prerequisites(scenario: Scenario, piece: Piece) -> Pieces:
    """What must stay for as long as the piece does."""
    if piece.kind in ("provocation", "interruption"):
        return frozenset([Piece("goal", piece.index)])
    if piece == Piece("line", key="noise"):
        return frozenset([Piece("line", key="snr_db")])
    if piece.kind != "check":
        return frozenset()
    check = scenario.expect[piece.index]
    capturing = [
        Piece("check", at)
        for at, other in enumerate(scenario.expect)
        if at != piece.index and set(other.captured_groups) & set(check.needed_groups)
    ]
    goal = [Piece("goal", check.since_goal - 1)] if check.since_goal else []
    return frozenset([*goal, *capturing]).union(*(prerequisites(scenario, each) for each in capturing))


def numbering(kept: Pieces, kind: Kind) -> list[int]:
    """The former index of each goal or check that is kept."""
    return sorted(piece.index for piece in kept if piece.kind == kind)


def assemble(scenario: Scenario, kept: Pieces, name: str) -> Scenario:
    """`kept` must hold the prerequisites of each of its pieces."""
    goals = numbering(kept, "goal")

    def goal(at: int) -> Goal:
        whole = scenario.goals[at]
        provoke = [
            each for place, each in enumerate(whole.provoke) if Piece("provocation", at, place=place) in kept
        ]
        after = whole.interrupt_after if Piece("interruption", at) in kept else None
        return whole.model_copy(update={"provoke": provoke, "interrupt_after": after})

    def check(at: int) -> Check:
        whole = scenario.expect[at]
        if not whole.since_goal:
            return whole
        return whole.model_copy(update={"after_goal": goals.index(whole.since_goal - 1) + 1})

    line = {piece.key: getattr(scenario.line, piece.key) for piece in kept if piece.kind == "line"}
    dropped = (key for key in _OF_THE_CALLER if Piece("caller", key=key) not in kept)
    return scenario.model_copy(
        update={
            "name": name,
            "goals": [goal(at) for at in goals],
            "expect": [check(at) for at in numbering(kept, "check")],
            "line": LineConditions(**line),
            "facts": {key: value for key, value in scenario.facts.items() if Piece("fact", key=key) in kept},
            "replies": [scenario.replies[at] for at in numbering(kept, "reply")],
            **{key: Scenario.model_fields[key].default for key in dropped},
        }
    )
