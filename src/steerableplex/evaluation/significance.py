"""Whether some calls passed less often than others by more than chance would make them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_NEGLIGIBLE = 1e-30


class Stratum(NamedTuple):
    """Calls that are alike in all but the thing in question: those that have it, and the others."""

    passed: int
    judged: int
    others_passed: int
    others_judged: int


def chance_of_so_few(strata: Iterable[Stratum]) -> float | None:
    """Fisher's exact test, one-sided and over strata: the exact form of the Cochran-Mantel-Haenszel test.

    It is the chance of so few passes if each stratum's passes had been dealt out among its calls at random.
    None if no stratum has calls on both sides and both outcomes.
    """
    chances: NDArray[np.floating[Any]] = np.ones(1)
    above_least, is_tested = 0, False
    for stratum in strata:
        passes, calls = stratum.passed + stratum.others_passed, stratum.judged + stratum.others_judged
        if stratum.judged and stratum.others_judged and 0 < passes < calls:
            least, own = _hypergeometric(calls, passes, stratum.judged)
            chances, is_tested = np.convolve(chances, own), True
            above_least += stratum.passed - least
    return min(1.0, max(_NEGLIGIBLE, float(chances[: max(0, above_least + 1)].sum()))) if is_tested else None


def _hypergeometric(calls: int, passes: int, drawn: int) -> tuple[int, NDArray[np.float64]]:
    """The fewest passes that `drawn` of the calls may well have, and the chance of each count from there."""
    counts = range(max(0, drawn - (calls - passes)), min(drawn, passes) + 1)
    logs = [_log_choose(passes, count) + _log_choose(calls - passes, drawn - count) for count in counts]
    chances = np.exp(np.array(logs) - _log_choose(calls, drawn))
    kept = np.flatnonzero(chances > _NEGLIGIBLE)
    return counts[kept[0]], chances[kept[0] : kept[-1] + 1]


def _log_choose(among: int, taken: int) -> float:
    return math.lgamma(among + 1) - math.lgamma(taken + 1) - math.lgamma(among - taken + 1)


def corrected(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's correction for having made all these tests. None stands for one that could not be made."""
    ranked = sorted((p_value, index) for index, p_value in enumerate(p_values) if p_value is not None)
    adjusted, highest = list(p_values), 0.0
    for rank, (p_value, index) in enumerate(ranked):
        adjusted[index] = highest = max(highest, min(1.0, p_value * (len(ranked) - rank)))
    return adjusted
