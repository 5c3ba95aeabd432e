"""Judges one kernel's measurements against another's. docs/results.md gives the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median, variance
from typing import Literal

from netproof.results import Measurement, Results

type Verdict = Literal["better", "worse", "same", "inconclusive"]
# One measurement from each boot of a kernel.
type Boots = Sequence[Measurement]

CONFIDENCE = 0.95
# Two kernels are the same if they differ by less than this.
MARGINS = {"wall": 0.10, "instructions": 0.02, "none": 0.02}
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


@dataclass(frozen=True)
class Metric:
    scenario: str
    name: str
    by_side: dict[str, list[Measurement]]
    comparison: Comparison | None

    @property
    def any(self) -> Measurement:
        return next(iter(self.by_side.values()))[0]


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
    rounding = _resolution(boot) / 2 / math.exp(median(logs))
    return max(
        LEAST_SPREADS[boot["clock"]], MEDIAN_ERROR * scatter / math.sqrt(len(logs)), rounding
    )


def compare(before: Boots, after: Boots, metrics: int) -> Comparison:
    """Student's interval on the boots' log medians, at Bonferroni's level for `metrics`."""
    from scipy import stats

    first = before[0]
    ratio = _floored(middle(before), first) / _floored(middle(after), first)
    if min(len(before), len(after)) < 2:
        return Comparison(ratio, None, "inconclusive")

    sides = [[_log(median(boot["samples"]), boot) for boot in side] for side in (before, after)]
    freedom = len(before) + len(after) - 2
    pooled = sum((len(side) - 1) * variance(side) for side in sides) / freedom
    least = fmean(_least_spread(boot) ** 2 for boot in [*before, *after])
    error = math.sqrt(max(pooled, least) * (1 / len(before) + 1 / len(after)))
    reach = float(stats.t.isf((1 - CONFIDENCE) / metrics / 2, freedom)) * error
    centre = fmean(sides[0]) - fmean(sides[1])
    low, high = min(ratio, _exp(centre - reach)), max(ratio, _exp(centre + reach))

    margin = 1 + MARGINS[first["clock"]]
    verdict: Verdict = "inconclusive"
    if 1 / margin <= low and high <= margin:
        verdict = "same"
    elif low > margin or high < 1 / margin:
        verdict = "better" if (low > 1) != (first["unit"] == "/s") else "worse"
    return Comparison(ratio, (low, high), verdict)


def _exp(log: float) -> float:
    """Two wild boots can give an interval that no float holds."""
    return math.exp(max(-100, min(100, log)))


def worse_figures(results: Results) -> list[str]:
    return [
        metric.name
        for metric in judge(results)
        if metric.comparison and metric.comparison.verdict == "worse"
    ]


def judge(results: Results) -> list[Metric]:
    gathered: dict[tuple[str, str, str], dict[str, list[Measurement]]] = {}
    for run in results["runs"]:
        for each in run["measurements"]:
            if each["samples"]:
                by_side = gathered.setdefault((run["scenario"], each["name"], each["clock"]), {})
                by_side.setdefault(run["side"], []).append(each)
    before, after = results["compared"]
    paired = [key for key, by_side in gathered.items() if before in by_side and after in by_side]
    return [
        Metric(
            *key[:2],
            by_side,
            compare(by_side[before], by_side[after], len(paired)) if key in paired else None,
        )
        for key, by_side in gathered.items()
    ]
