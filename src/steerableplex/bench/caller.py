"""`bench caller`: how often the director makes the right move on labelled turns."""

import re
import time
from collections.abc import Sequence
from random import Random
from typing import Literal, get_args

import numpy as np
from babel.dates import get_day_names
from pydantic import ValidationError

from steerableplex.core.errors import InputError
from steerableplex.core.labelled_turns import LabelledTurn
from steerableplex.core.scenario.model import Goal, Scenario
from steerableplex.core.speech import Direction, Value
from steerableplex.core.validation import first_problem
from steerableplex.director.on_text import after_first_goal, move
from steerableplex.director.policy import is_doubtful
from steerableplex.director.reading import Reader
from steerableplex.runner.loading import new_director
from steerableplex.services.llm.endpoint import Endpoint

Figure = Literal["exact_facts", "no_unasked_fact", "right_read_backs_confirmed", "wrong_read_backs_corrected"]

_GOODBYE = "That's all, thank you. Goodbye."
_NEAR_DAYS = ["day after tomorrow", "tomorrow", "today"]


class ScoredMove(Value):
    figure: Figure
    right: bool
    turn: LabelledTurn
    """For a wrong read-back, with the changed fact as its only slot."""
    line: str
    facts: list[str]
    guessed: bool
    """The caller logged the move as a guess or as no answer, so it could not fail an agent."""
    seconds: float


async def measure(
    turns: Sequence[LabelledTurn], llm: Endpoint | None, seed: int
) -> tuple[dict[str, object], list[ScoredMove]]:
    """The figures, and the moves that were wrong."""
    reader = new_director(llm).reader
    try:
        moves = await _try_all(reader, turns, seed)
    finally:
        await reader.close()
    return {"reader": reader.name, **_figures(moves)}, [each for each in moves if not each.right]


async def _try_all(reader: Reader, turns: Sequence[LabelledTurn], seed: int) -> list[ScoredMove]:
    moves, random = [], Random(seed)
    for turn in turns:
        moves.append(await _try(reader, turn, "exact_facts" if turn.kind == "asks" else "no_unasked_fact"))
        if turn.kind == "confirms":
            moves.append(await _try(reader, turn, "right_read_backs_confirmed"))
            if wrong := _with_wrong_value(turn, random):
                moves.append(await _try(reader, wrong, "wrong_read_backs_corrected"))
    return moves


def _figures(moves: Sequence[ScoredMove]) -> dict[str, object]:
    shares: dict[str, object] = {}
    for figure in get_args(Figure):
        right = [each.right for each in moves if each.figure == figure]
        shares[figure] = {
            "value": sum(right) / len(right) if right else None,
            "count": len(right),
            "undecided": 0,
        }
    # A read-back's later moves find its words already encoded.
    first_ms = [1000 * each.seconds for each in moves if "read_backs" not in each.figure]
    median, p99, longest = np.percentile(first_ms, [50, 99, 100]).round(1).tolist()
    return shares | {"median_turn_ms": median, "p99_turn_ms": p99, "longest_turn_ms": longest}


async def _try(reader: Reader, turn: LabelledTurn, figure: Figure) -> ScoredMove:
    try:
        goals = [Goal(do=line, say=line) for line in (turn.caller or "Hello.", _GOODBYE)]
        scenario = Scenario(name="labelled turn", language=turn.language, facts=turn.facts, goals=goals)
    except ValidationError as error:
        raise InputError(
            f'The turn "{turn.agent[:100]}" makes no scenario: {first_problem(error)}.'
        ) from error
    await reader.prepare(scenario)
    began = time.perf_counter()
    action = await move(reader, after_first_goal(scenario, turn.agent))
    seconds = time.perf_counter() - began
    made = action if isinstance(action, Direction) else Direction(text="Wait.")
    right = {
        "exact_facts": set(made.facts) == set(turn.slots),
        "no_unasked_fact": not made.facts,
        "right_read_backs_confirmed": made.purpose == "confirm",
        "wrong_read_backs_corrected": made.purpose == "correct" and set(turn.slots) <= set(made.facts),
    }[figure]
    return ScoredMove(
        figure=figure,
        right=right,
        turn=turn,
        line=made.say or "",
        facts=made.facts,
        guessed=is_doubtful(made),
        seconds=seconds,
    )


def _with_wrong_value(turn: LabelledTurn, random: Random) -> LabelledTurn | None:
    """One fact that is read back gets another number, date or time."""
    changed = {
        key: other
        for key in turn.slots
        if (other := _another(turn.facts.get(key, ""), turn.language, random))
    }
    if not changed:
        return None
    key = random.choice(list(changed))
    return turn.model_copy(update={"facts": turn.facts | {key: changed[key]}, "slots": [key]})


def _another(value: str, language: str, random: Random) -> str:
    weekdays = get_day_names(locale=language)
    for days in ([weekdays[day] for day in range(7)], _NEAR_DAYS):
        if day := re.search("|".join(days), value, re.IGNORECASE):
            return value.replace(day[0], random.choice([d for d in days if d.lower() != day[0].lower()]))
    if not (number := re.search(r"\d+", value)):
        return ""
    # So that a day stays a day, and an hour an hour.
    choices = range(1, 10) if int(number[0]) <= 31 else range(int(number[0]) - 9, int(number[0]) + 10)
    other = random.choice([each for each in choices if each != int(number[0])])
    return f"{value[: number.start()]}{other}{value[number.end() :]}"
