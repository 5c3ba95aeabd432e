"""Judges one kernel's measurements against another's. docs/reports.md gives the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median, variance
from typing import Literal

from netproof.results import Measurement, Results

type Verdict = Literal["better", "worse", "same", "inconclusive", "coarse"]
# One measurement from each boot of a kernel.
type Boots = Sequence[Measurement]

RISK = 0.05
# Two kernels are the same if they differ by less than this.
MARGINS = {"wall": 0.10, "instructions": 0.02, "none": 0.02}
# A change is good only if no figure can be worse by this much.
TOLERANCES = {"wall": 1.0, "instructions": 0.10, "none": 0.10}
# A few boots can agree by chance, so no clock is believed to be steadier than this.
LEAST_SPREADS = {"wall": 0.03, "instructions": 0.001, "none": 0.001}
# The standard error of a median, in those of a mean.
MEDIAN_ERROR = math.sqrt(math.pi / 2)


@dataclass(frozen=True)
class Comparison:
    # Before, divided by after. Zero and less count as half the resolution.
    ratio: float
    interval: tuple[float, float] | None
    verdict: Verdict
    # The evidence rules out that the figure is worse by a larger factor.
    worst: float


@dataclass(frozen=True)
class Metric:
    scenario: str
    name: str
    by_side: dict[str, list[Measurement]]
    comparison: Comparison | None

    @property
    def any(self) -> Measurement:
        return next(iter(self.by_side.values()))[0]

    @property
    def verdict(self) -> Verdict | None:
        return self.comparison.verdict if self.comparison else None

    @property
    def is_undecided(self) -> bool:
        """Whether it may be worse by its tolerance, and is not known to be worse."""
        return (
            self.comparison is not None
            and self.verdict == "inconclusive"
            and self.comparison.worst >= 1 + TOLERANCES[self.any["clock"]]
        )

    @property
    def looks_worse(self) -> bool:
        """Whether more boots may yet show it to be worse, even if by little."""
        if self.comparison is None or self.verdict != "inconclusive":
            return False
        ratio = self.comparison.ratio
        return (ratio if _is_rate(self.any) else 1 / ratio) > 1 + MARGINS[self.any["clock"]]


def middle(boots: Boots) -> float:
    return median(median(boot["samples"]) for boot in boots)


def _resolution(boot: Measurement) -> float:
    return boot.get("resolution", 0.001 if boot["unit"] == "ms" else 1)


def _floored(value: float, boot: Measurement) -> float:
    return max(value, _resolution(boot) / 2)


def _log(value: float, boot: Measurement) -> float:
    return math.log(_floored(value, boot))


def _least_spread(boot: Measurement) -> float:
    """How far the logarithm of this boot's median must be expected to stray."""
    # Slow to import, and most commands never get here.
    from scipy import stats

    logs = [_log(sample, boot) for sample in boot["samples"]]
    scatter = float(stats.median_abs_deviation(logs, scale="normal"))
    return max(LEAST_SPREADS[boot["clock"]], MEDIAN_ERROR * scatter / math.sqrt(len(logs)))


def _rounding(boots: Boots, direction: Literal[-1, 1]) -> float:
    """Half a step, as a logarithm. Every boot may round the same way, so more do not lessen it."""
    first = boots[0]
    value = _floored(middle(boots), first)
    return _log(value + direction * _resolution(first) / 2, first) - math.log(value)


def _share_of_risk(boots: int) -> float:
    """The shares of 2, 3, 4... boots add up to 1, so one may look after each round and stop."""
    return 1 / (boots * (boots - 1))


def _compare_exactly(before: Boots, after: Boots, ratio: float) -> Comparison | None:
    """A count is exact if it says so, or if nothing has moved it in several boots of each."""
    old, new = ({each for boot in side for each in boot["samples"]} for side in (before, after))
    if before[0]["clock"] != "none" or len(old) > 1 or len(new) > 1:
        return None
    is_declared = any(boot.get("exact") for boot in [*before, *after])
    if old == new and (is_declared or min(len(before), len(after)) > 1):
        return Comparison(ratio, (ratio, ratio), "same", 1)
    if is_declared:
        return Comparison(ratio, (ratio, ratio), "better" if ratio > 1 else "worse", 1 / ratio)
    return None


def compare(before: Boots, after: Boots, metrics: int) -> Comparison:
    """Student's interval on the boots' log medians, at Bonferroni's level for `metrics`."""
    from scipy import stats

    first = before[0]
    ratio = _floored(middle(before), first) / _floored(middle(after), first)
    if exact := _compare_exactly(before, after, ratio):
        return exact
    largest = max(middle(before), middle(after))
    is_coarse = _resolution(first) > largest * TOLERANCES[first["clock"]] / 2
    verdict: Verdict = "coarse" if is_coarse else "inconclusive"
    if (boots := min(len(before), len(after))) < 2:
        return Comparison(ratio, None, verdict, math.inf)

    sides = [[_log(median(boot["samples"]), boot) for boot in side] for side in (before, after)]
    freedom = len(before) + len(after) - 2
    pooled = sum((len(side) - 1) * variance(side) for side in sides) / freedom
    least = fmean(_least_spread(boot) ** 2 for boot in [*before, *after])
    error = math.sqrt(max(pooled, least) * (1 / len(before) + 1 / len(after)))
    centre = fmean(sides[0]) - fmean(sides[1])

    def interval(risk_at_each_end: float) -> tuple[float, float]:
        reach = float(stats.t.isf(risk_at_each_end * _share_of_risk(boots), freedom)) * error
        low = centre - reach + _rounding(before, -1) - _rounding(after, 1)
        high = centre + reach + _rounding(before, 1) - _rounding(after, -1)
        return min(ratio, _exp(low)), max(ratio, _exp(high))

    low, high = interval(RISK / metrics / 2)
    margin = 1 + MARGINS[first["clock"]]
    if 1 / margin <= low and high <= margin:
        verdict = "same"
    elif low > margin or high < 1 / margin:
        verdict = "better" if (low > 1) != _is_rate(first) else "worse"
    # A slow figure slips through only if its own bound fails, so other figures add no risk.
    least_ratio, most_ratio = interval(RISK)
    return Comparison(
        ratio, (low, high), verdict, most_ratio if _is_rate(first) else 1 / least_ratio
    )


def _is_rate(boot: Measurement) -> bool:
    return boot["unit"].endswith("/s")


def _exp(log: float) -> float:
    """Two wild boots can give an interval that no float holds."""
    return math.exp(max(-100, min(100, log)))


def worse_of(metrics: list[Metric]) -> list[Metric]:
    return [metric for metric in metrics if metric.verdict == "worse"]


def judge(results: Results, sides: tuple[str, str] | None = None) -> list[Metric]:
    """Compares the sides that the results name, unless others are given."""
    gathered: dict[tuple[str, str, str], dict[str, list[Measurement]]] = {}
    for run in results["runs"]:
        for each in run["measurements"]:
            if each["samples"]:
                by_side = gathered.setdefault((run["scenario"], each["name"], each["clock"]), {})
                by_side.setdefault(run["side"], []).append(each)
    before, after = sides or results["compared"]
    paired = [key for key, by_side in gathered.items() if before in by_side and after in by_side]
    return [
        Metric(
            *key[:2],
            by_side,
            compare(by_side[before], by_side[after], len(paired)) if key in paired else None,
        )
        for key, by_side in gathered.items()
    ]
