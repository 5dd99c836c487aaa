"""Puts the limits to the interaction metrics. One on something that never happened is undecided, not met."""

from collections.abc import Sequence
from dataclasses import replace

from steerableplex.core.events import Late
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.checks import limits
from steerableplex.evaluation.checks.assessment import Assessment
from steerableplex.evaluation.metrics import interaction
from steerableplex.evaluation.metrics.call_metrics import lateness_ms
from steerableplex.evaluation.metrics.timeline import Timeline
from steerableplex.evaluation.metrics.waits import DeadAir, Response, dead_air, unaided, waits
from steerableplex.evaluation.result import Distribution, Metrics, Rate

_WORST_FIRST = (False, None, True)
_NOTHING_TO_MEASURE = {
    "response": "no turn of the caller's that needed a response ended with the agent silent",
    "yield": 'the caller never barged in; in a scenario, use "interrupt_after" in a long turn',
    "selectivity": "no backchannel, tic or aside fell where a reaction could be seen",
    "interruptions": "the caller never spoke",
    "dead air": "the caller never spoke",
}
_MAY_HAVE_PAUSED = "the caller may only have paused there, or the call ended too soon to tell"


def limit(check: limits.Limit, call: Timeline, metrics: Metrics, late: Sequence[Late]) -> Assessment:
    match check:
        case limits.MaxResponseMs():
            every = list(waits(call))
            # However the call ended, the agent had taken that long by then.
            sure = [response for response in every if response.sure or response.wait.end_s == call.seconds]
            surely, maybe = (_response_time(each, check, call, late) for each in (sure, every))
            return _unless_in_doubt(surely, maybe, _MAY_HAVE_PAUSED)
        case limits.MinResponseRate(min_response_rate=bound):
            sure, every = list(interaction.responses(call)), list(waits(call))
            return _unless_in_doubt(
                _response_rate(sure, bound), _response_rate(every, bound), _MAY_HAVE_PAUSED
            )
        case limits.MaxDeadAirMs(max_dead_air_ms=bound):
            gaps = list(dead_air(call))
            surely, maybe = (
                _dead_air(each, bound, call, late) for each in ([g for g in gaps if g.sure], gaps)
            )
            return _unless_in_doubt(surely, maybe, "it may have been the caller's turn")
        case limits.MaxYieldMs(max_yield_ms=bound, statistic=statistic):
            stops = _latency(
                "yield", list(interaction.telling_talk_overs(call)), bound, call, late, statistic
            )
            # A turn that ran out may break the limit, but shows no yield.
            overlaps = _latency("yield", list(interaction.talk_overs(call)), bound, call, late, statistic)
            return overlaps if overlaps.passed is False else _or_ran_out(stops, call)
        case limits.MinYieldRate(min_yield_rate=bound):
            lapses = [
                overlap.start_s for overlap in interaction.telling_talk_overs(call) if not overlap.yielded
            ]
            return _or_ran_out(_rate("yield", "yield rate", metrics.yield_rate, bound, lapses), call)
        case limits.MinSelectivity(min_selectivity=bound):
            lapses = [event.at_s for event in interaction.distractions(call) if not event.ignored]
            return _rate("selectivity", "selectivity", metrics.selectivity, bound, lapses)
        case limits.MaxAgentInterruptions(max_agent_interruptions=most):
            return _interruptions(call, most)
        case limits.MaxAgentInterruptionRate(max_agent_interruption_rate=bound):
            lapses, rate = interaction.agent_interruptions(call), metrics.agent_interruptions
            return _rate("interruptions", "rate of interrupting", rate, bound, lapses, at_most=True)
    raise NotImplementedError(check)


def _unless_in_doubt(surely: Assessment, maybe: Assessment, doubt: str) -> Assessment:
    if surely.passed is False or maybe.passed is not False:
        return surely
    return Assessment(None, f"{maybe.reason.removesuffix('.')}, but {doubt}.", maybe.at_s)


def _response_time(
    responses: list[Response], check: limits.MaxResponseMs, call: Timeline, late: Sequence[Late]
) -> Assessment:
    """A turn that got no answer waited at least as long as the caller did."""
    assessments = (
        _latency("response", [r.wait for r in counted], check.max_response_ms, call, late, check.statistic)
        for counted in (unaided(responses), responses)
    )
    # The answer to a second chance may break the limit, but cannot mend it.
    return min(assessments, key=lambda assessment: _WORST_FIRST.index(assessment.passed))


def _response_rate(responses: list[Response], bound: float) -> Assessment:
    counted = unaided(responses)
    lapses = [response.wait.start_s for response in counted if not response.answered]
    return _rate(
        "response", "response rate", Rate.of(len(counted) - len(lapses), len(counted)), bound, lapses
    )


def _dead_air(gaps: list[DeadAir], bound_ms: float, call: Timeline, late: Sequence[Late]) -> Assessment:
    if not gaps and call.caller:
        return Assessment(True, "The agent left no dead air.")
    assessment = _latency("dead air", gaps, bound_ms, call, late)
    if assessment.passed is not False:
        return assessment
    # It was broken once the limit had run out, whatever we did later in the same silence.
    first = next(gap for gap in gaps if gap.end_s == assessment.broken_s)
    return replace(assessment, broken_s=first.start_s + bound_ms / 1000)


def _interruptions(call: Timeline, bound: int) -> Assessment:
    if not call.caller:
        return _unmeasured("interruptions")
    at_s = interaction.agent_interruptions(call)
    times = {0: "never interrupted the caller", 1: "interrupted the caller once"}
    said = times.get(len(at_s), f"interrupted the caller {len(at_s)} times")
    broken_s = next(iter(at_s[bound:]), None)
    reason = f"The agent {said}, against a limit of {bound}."
    return Assessment(broken_s is None, reason, next(iter(at_s), None), broken_s=broken_s)


def _or_ran_out(assessment: Assessment, call: Timeline) -> Assessment:
    overlaps = list(interaction.talk_overs(call))
    if not overlaps or any(overlap.yielded is not None for overlap in overlaps):
        return assessment
    reason = (
        f"There was nothing to measure: the agent fell silent {overlaps[0].seconds:.1f} s after the "
        "barge-in, but its turn may have been over anyway. Interrupt earlier in a longer turn."
    )
    return Assessment(None, reason, overlaps[0].start_s)


def _latency(
    name: str,
    spans: Sequence[Span],
    bound_ms: float,
    call: Timeline,
    late: Sequence[Late],
    statistic: limits.Statistic = None,
) -> Assessment:
    if not spans:
        return _unmeasured(name)
    statistic = statistic or "max"
    # The line's delay is ours, and so is any lateness.
    own_ms = [(span.seconds - call.round_trip_s * _holds_round_trip(span)) * 1000 for span in spans]
    least_ms = [
        ms - lateness_ms(late, span) - call.jitter_s * 1000 for ms, span in zip(own_ms, spans, strict=True)
    ]
    measured, least = (getattr(Distribution.of(values), statistic) for values in (own_ms, least_ms))
    label = "slowest" if statistic == "max" else statistic
    what = "longest dead air lasted" if name == "dead air" else f"{label} {name} took"
    said = f"The {what} {measured:.0f} ms, against a limit of {bound_ms:g}"
    at_s = max(spans, key=lambda span: span.seconds).start_s
    if least <= bound_ms < measured:
        return Assessment(None, f"{said}, but our own lateness or jitter may account for that.", at_s)
    # One slow turn breaks a maximum, and only the whole call a median.
    over_s = [span.end_s for span, ms in zip(spans, least_ms, strict=True) if ms > bound_ms]
    broken_s = over_s[0] if over_s and statistic == "max" else None
    return Assessment(measured <= bound_ms, f"{said}.", at_s, broken_s=broken_s)


def _holds_round_trip(span: Span) -> bool:
    return not isinstance(span, DeadAir) or span.after_caller


def _rate(
    name: str, label: str, rate: Rate, bound: float, lapses_s: Sequence[float], at_most: bool = False
) -> Assessment:
    if rate.rate is None:
        return _unmeasured(name)
    held = rate.rate <= bound if at_most else rate.rate >= bound
    shown = f"{rate.rate:.2f} ({round(rate.rate * rate.count)} in {rate.count})"
    reason = f"The agent's {label} was {shown}, against a limit of {bound:g}."
    return Assessment(held, reason, lapses_s[0] if lapses_s else None)


def _unmeasured(name: str) -> Assessment:
    return Assessment(None, f"There was nothing to measure: {_NOTHING_TO_MEASURE[name]}.")
