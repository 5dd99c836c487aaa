"""The figures of a call or of many, worked out and worded once for the terminal, the report and `compare`."""

from collections.abc import Iterable, Iterator, Sequence

from steerableplex.evaluation.result import Distribution, Metrics, Rate, Result
from steerableplex.evaluation.suite import Tally, percent

TIMES = {
    "response_latency_ms": "Response latency",
    "dead_air_ms": "Dead air",
    "yield_latency_ms": "Yield latency",
}
RATES = {
    "response_rate": "Turns answered",
    "yield_rate": "Interruptions yielded to",
    "selectivity": "Distractions ignored",
    "agent_interruptions": "Agent interruptions",
}
_MOST_NAMED = 3


def pooled_time(calls: Sequence[Result], metric: str) -> Distribution:
    return Distribution.of(ms for each in _trusted(calls) for ms in getattr(each, metric).values)


def pooled_rate(calls: Sequence[Result], metric: str) -> Rate:
    rates: list[Rate] = [getattr(each, metric) for each in _trusted(calls)]
    return Rate.of(sum(map(_hits, rates)), sum(each.count for each in rates))


def pooled_rates(calls: Sequence[Result]) -> list[tuple[str, str]]:
    """The title and the value of each that was measured."""
    rates = {name: pooled_rate(calls, name) for name in RATES}
    return [(RATES[name], as_counts(name, rate)) for name, rate in rates.items() if rate.count]


def _hits(rate: Rate) -> int:
    return round((rate.rate or 0) * rate.count)


def _trusted(calls: Sequence[Result]) -> list[Metrics]:
    """The timing of a call with no verdict may be our own doing."""
    return [call.metrics for call in calls if call.has_verdict]


def in_words(times: Distribution) -> str:
    if not times.count:
        return "nothing to measure"
    return f"median {times.median:.0f} ms, p95 {times.p95:.0f} ms, max {times.max:.0f} ms, of {times.count}"


def as_counts(metric: str, rate: Rate) -> str:
    """Interruptions are no share: a turn can have several."""
    if metric == "agent_interruptions":
        return f"{_hits(rate):,} in {counted(rate.count, 'turn')}"
    return f"{_hits(rate):,} of {rate.count:,}"


def interval(tally: Tally) -> str:
    return " to ".join(map(percent, tally.interval or ()))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some_of(values: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(filter(None, values)))
    named, others = ", ".join(distinct[:_MOST_NAMED]), len(distinct) - _MOST_NAMED
    return f"{named} and {others:,} more" if others > 0 else named


def of_call(metrics: Metrics) -> Iterator[tuple[str, str]]:
    """The title and the value of each figure that was measured."""
    for name, title in TIMES.items():
        if (times := getattr(metrics, name)).count:
            yield title, in_words(times)
    for name, title in RATES.items():
        if (rate := getattr(metrics, name)).count:
            yield title, as_counts(name, rate)
    if metrics.line_round_trip_ms:
        yield "Line's round trip", f"{metrics.line_round_trip_ms:g} ms"
    yield "Our late frames", str(metrics.late_frames)


def of_run(calls: Sequence[Result]) -> Iterator[tuple[str, str]]:
    for name, title in TIMES.items():
        if (times := pooled_time(calls, name)).count:
            yield title, in_words(times)
    yield from pooled_rates(calls)
