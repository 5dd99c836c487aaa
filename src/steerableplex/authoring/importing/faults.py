"""The checks that a recording justifies. The agent broke each there, and a correct agent keeps it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from steerableplex.authoring.importing.exchanges import Exchange
from steerableplex.authoring.importing.script import Omitted, Script, turn_kind
from steerableplex.authoring.scenario_file import quoted
from steerableplex.authoring.vocabulary import Vocabulary
from steerableplex.evaluation.metrics import interaction
from steerableplex.evaluation.metrics.timeline import Timeline
from steerableplex.evaluation.metrics.waits import dead_air

SLOW_MS = 3000
DEAD_AIR_MS = 5000
SILENT_HOLD_MS = 20_000


@dataclass(frozen=True, slots=True)
class Fault:
    check: Mapping[str, JsonValue]
    evidence: str


def clock(at_s: float) -> str:
    return f"{int(at_s // 60)}:{int(at_s % 60):02}"


def in_timing(timeline: Timeline) -> Iterator[Fault]:
    responses = list(interaction.responses(timeline))
    answered = [response.wait for response in responses if response.answered]
    slowest = max(answered, key=lambda wait: wait.seconds, default=None)
    if is_slow := slowest and (slowest.seconds - timeline.round_trip_s) * 1000 > SLOW_MS:
        said = f"At {clock(slowest.start_s)} the agent took {slowest.seconds:.1f} s to respond."
        yield Fault({"max_response_ms": SLOW_MS}, said)
    if ignored := next((each.wait for each in responses if not each.answered and not each.again), None):
        said = f"At {clock(ignored.start_s)} the caller waited {ignored.seconds:.1f} s, and got no response."
        yield Fault({"min_response_rate": 1}, said)
    # A silent hold is no fault, and one limit holds for the whole call.
    holds = bool(timeline.holds) or any(turn.role in ("holds", "asks_to_hold") for turn in timeline.agent)
    limit_ms = SILENT_HOLD_MS if holds else DEAD_AIR_MS
    last_words_s = max((turn.end_s for turn in timeline.agent), default=0.0)
    for gap in (gap for gap in dead_air(timeline) if gap.sure and not (is_slow and gap.after_caller)):
        for_good = gap.start_s >= last_words_s
        if gap.seconds * 1000 > (DEAD_AIR_MS if for_good else limit_ms):
            how_long = "and never spoke again" if for_good else f"for {gap.seconds:.0f} s"
            yield Fault(
                {"max_dead_air_ms": limit_ms}, f"At {clock(gap.start_s)} the agent went silent, {how_long}."
            )
            return


def in_words(call: Sequence[Exchange], script: Script, vocabulary: Vocabulary) -> Iterator[Fault]:
    corrections = [index for index, reason in script.omitted.items() if reason is Omitted.CORRECTION]
    needed_correcting = [each.turn for each in script.misquotes if each.is_long_number]
    for misquote in (each for each in script.misquotes if not each.is_long_number):
        goals_before = sum(index <= misquote.line for index in script.goals)
        since = max((index for index in script.goals if index <= misquote.line), default=-1)
        until = min((index for index in corrections if index >= misquote.turn), default=len(call))
        heard = " ".join(each.prompt.text for each in call[since + 1 : until + 1])
        # The agent's own question may have listed it, and then the check could not fail.
        if right := [each for each in misquote.right if not vocabulary.says(heard, each)]:
            source, turn = call[misquote.line], call[misquote.turn]
            said = f"At {clock(source.start_s)} the caller said {quoted(source.line.text)} "
            said += f"The agent had it as {quoted(turn.prompt.text)}"
            check: dict[str, JsonValue] = {"says": list(right) if right[1:] else right[0]}
            yield Fault(check | ({"after_goal": goals_before} if goals_before else {}), said)
        elif turn_kind(call[misquote.turn].prompt.text, vocabulary) == "confirms":
            needed_correcting.append(misquote.turn)
    if wrong := sorted({*corrections, *needed_correcting}):
        exchange = call[wrong[0]]
        reaction = (
            f" The caller corrected it at {clock(exchange.start_s)}." if wrong[0] in corrections else ""
        )
        yield Fault({"max_corrections": 0}, f"The agent read back {quoted(exchange.prompt.text)}{reaction}")
