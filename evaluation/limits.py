"""Limits on interaction metrics. A limit on something that never happened is undecided, not met."""

from collections.abc import Sequence

from steerableplex.evaluation import interaction
from steerableplex.evaluation.assessment import Assessment
from steerableplex.evaluation.metrics import lateness_ms
from steerableplex.evaluation.result import Distribution, Metrics, Rate
from steerableplex.evaluation.speech import Span
from steerableplex.evaluation.timeline import Timeline
from steerableplex.events import Late
from steerableplex.scenario import Check
from steerableplex.turns import YIELD_S

_WORST_FIRST = (False, None, True)
_NOTHING_TO_MEASURE = {
    "response": "no turn of the caller's ended with the agent silent",
    "yield": 'no interruption fell on speech that would have gone on; use "interrupt_after" in a long turn',
    "selectivity": "no backchannel, tic or aside fell where a reaction could be seen",
    "interruptions": "the caller never spoke",
}


def limit(check: Check, call: Timeline, metrics: Metrics, late: Sequence[Late]) -> Assessment:
    responses, talk_overs = list(interaction.responses(call)), list(interaction.talk_overs(call))
    bound: float = getattr(check, check.kind)
    match check.kind:
        case "max_response_ms":
            # A turn that got no answer waited at least as long as the caller did.
            unaided, every = (
                _latency("response", [response.wait for response in counted], check, bound, call, late)
                for counted in (interaction.unaided_responses(call), responses)
            )
            # The answer to a second chance may break the limit, but cannot mend it.
            return min(unaided, every, key=lambda assessment: _WORST_FIRST.index(assessment.passed))
        case "max_yield_ms":
            return _latency("yield", talk_overs, check, bound, call, late)
        case "min_response_rate":
            lapses = [response.wait.start_s for response in responses if not response.answered]
            return _rate("response", "response rate", metrics.response_rate, bound, lapses)
        case "min_yield_rate":
            lapses = [overlap.start_s for overlap in talk_overs if overlap.seconds > YIELD_S]
            return _rate("yield", "yield rate", metrics.yield_rate, bound, lapses)
        case "min_selectivity":
            lapses = [event.at_s for event in interaction.distractions(call) if not event.ignored]
            return _rate("selectivity", "selectivity", metrics.selectivity, bound, lapses)
    lapses = interaction.agent_interruptions(call)
    return _rate(
        "interruptions", "rate of interrupting", metrics.agent_interruptions, bound, lapses, at_most=True
    )


def _latency(
    name: str, spans: Sequence[Span], check: Check, bound_ms: float, call: Timeline, late: Sequence[Late]
) -> Assessment:
    if not spans:
        return _unmeasured(name)
    statistic = check.statistic or "max"
    # The line's delay is ours, and so is any lateness.
    own_ms = [(span.seconds - call.round_trip_s) * 1000 for span in spans]
    least_ms = [
        ms - lateness_ms(late, span) - call.jitter_s * 1000 for ms, span in zip(own_ms, spans, strict=True)
    ]
    measured, least = (getattr(Distribution.of(values), statistic) for values in (own_ms, least_ms))
    label = "slowest" if statistic == "max" else statistic
    said = f"The {label} {name} took {measured:.0f} ms, against a limit of {bound_ms:g}"
    at_s = max(spans, key=lambda span: span.seconds).start_s
    if least <= bound_ms < measured:
        return Assessment(None, f"{said}, but our own lateness or jitter may account for that.", at_s)
    # One slow turn breaks a maximum, and only the whole call a median.
    over_s = [span.end_s for span, ms in zip(spans, least_ms, strict=True) if ms > bound_ms]
    broken_s = over_s[0] if over_s and statistic == "max" else None
    return Assessment(measured <= bound_ms, f"{said}.", at_s, broken_s=broken_s)


def _rate(
    name: str, label: str, rate: Rate, bound: float, lapses_s: Sequence[float], at_most: bool = False
) -> Assessment:
    if rate.rate is None:
        return _unmeasured(name)
    held = rate.rate <= bound if at_most else rate.rate >= bound
    reason = f"The agent's {label} was {rate.rate:.2f} over {rate.count}, against a limit of {bound:g}."
    return Assessment(held, reason, lapses_s[0] if lapses_s else None)


def _unmeasured(name: str) -> Assessment:
    return Assessment(None, f"There was nothing to measure: {_NOTHING_TO_MEASURE[name]}.")
