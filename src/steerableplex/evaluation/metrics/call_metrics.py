"""A call's figures, and whether our own lateness spoils them."""

from collections.abc import Sequence

from steerableplex.core.audio.frames import FRAME_S
from steerableplex.core.call_log import CallLog
from steerableplex.core.events import Late
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.metrics import interaction
from steerableplex.evaluation.metrics.timeline import Timeline
from steerableplex.evaluation.metrics.waits import dead_air, unaided
from steerableplex.evaluation.result import Distribution, Metrics, Rate
from steerableplex.evaluation.verdict.findings import FellBehind, LateFrames

DISTORTS_MS = 100
RUINS_MS = 500
MOST_LATE_SHARE = 0.05


def measure(call: Timeline, log: CallLog) -> Metrics:
    responses = list(interaction.responses(call))
    first_chances = unaided(responses)
    talk_overs = list(interaction.telling_talk_overs(call))
    yields = [overlap for overlap in talk_overs if overlap.yielded]
    distractions = list(interaction.distractions(call))
    return Metrics(
        response_latency_ms=_milliseconds([response.wait for response in responses if response.answered]),
        response_rate=Rate.of(sum(response.answered for response in first_chances), len(first_chances)),
        dead_air_ms=_milliseconds([gap for gap in dead_air(call) if gap.sure]),
        yield_latency_ms=_milliseconds(yields),
        yield_rate=Rate.of(len(yields), len(talk_overs)),
        agent_interruptions=Rate.of(len(interaction.agent_interruptions(call)), len(call.caller)),
        selectivity=Rate.of(sum(distraction.ignored for distraction in distractions), len(distractions)),
        line_round_trip_ms=call.round_trip_s * 1000,
        caller_gap_ms=_milliseconds(list(interaction.caller_gaps(call))),
        late_frames=sum(run.frames for run in log.of_type(Late)),
        max_late_ms=log.end.max_late_ms if log.end else 0.0,
        seconds=round(call.seconds, 2),
    )


def lateness_ms(runs: Sequence[Late], during: Span) -> float:
    """The worst of our lateness in a stretch of the call."""
    return max((run.late_ms for run in runs if during.overlaps(_span(run))), default=0.0)


def distortion(call: Timeline, runs: Sequence[Late]) -> FellBehind | LateFrames | None:
    """How we fell behind, if by enough to change what the agent heard or what we measured."""
    waits = [response.wait for response in interaction.responses(call) if response.answered]
    delicate = [*call.caller, *waits, *interaction.talk_overs(call)]
    for run in runs:
        if run.late_ms >= RUINS_MS or (run.late_ms > DISTORTS_MS and any(map(_span(run).overlaps, delicate))):
            return FellBehind(run.at_s, run.cause, run.late_ms)
    late_frames = sum(run.frames for run in runs)
    if late_frames * FRAME_S > MOST_LATE_SHARE * call.seconds:
        return LateFrames(runs[0].at_s, late_frames)
    return None


def _span(run: Late) -> Span:
    return Span(run.at_s, run.at_s + run.frames * FRAME_S)


def _milliseconds(spans: Sequence[Span]) -> Distribution:
    return Distribution.of(span.seconds * 1000 for span in spans)
