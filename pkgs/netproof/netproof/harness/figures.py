"""Reads the figures that a script prints, each as `figure: NAME = VALUE UNIT`."""

import re
from decimal import Decimal

from netproof.harness.failure import RunFailedError
from netproof.results import Measurement

_START = re.compile(r"\s*figure\s*:", re.IGNORECASE)
_FIGURE = re.compile(
    r"(?P<name>.*\S)\s*=\s*(?P<value>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?+)"
    r"\s*(?P<unit>(?:[^\W\d]|[/%])[^=\d]*)"
)
_SECOND = r"s(?:ec(?:ond)?s?)?"
_TIME = re.compile(
    rf"(|m|milli|[u\N{{MICRO SIGN}}\N{{GREEK SMALL LETTER MU}}]|micro|n|nano){_SECOND}"
)
_MILLISECONDS = {"": "1e3", "m": "1", "milli": "1", "n": "1e-6", "nano": "1e-6"}
_PER_SECOND = re.compile(rf"\s*(?:/|\bper\b)\s*{_SECOND}$")
# Such as Mbps, kpps and Hz. `drops` and `loops` are counts.
_RATE = re.compile(r"[kmgt]?i?(?:[bpfqrtc]ps|iops|hz)", re.IGNORECASE)


def _unit_of(text: str) -> tuple[str, Decimal]:
    """Return our name for the unit, and how many of those one of its own is."""
    if time := _TIME.fullmatch(text):
        return "ms", Decimal(_MILLISECONDS.get(time[1], "1e-3"))
    if _RATE.fullmatch(text):
        text = f"{text[:-2]}/s"
    return _PER_SECOND.sub("/s", text), Decimal(1)


def parse(output: str) -> list[Measurement]:
    """A name that recurs gives more samples."""
    found: dict[str, Measurement] = {}
    for line in output.splitlines():
        if not (start := _START.match(line)):
            continue
        if not (figure := _FIGURE.fullmatch(line[start.end() :].strip())):
            raise RunFailedError(
                "bad figure",
                "expected `figure: NAME = VALUE UNIT`, with a value such as 1200 or 3.5,"
                f" found: {line.strip()[:100]}",
            )
        name, value = figure["name"], Decimal(figure["value"])
        unit, scale = _unit_of(figure["unit"])
        # A sample is no finer than its last digit.
        resolution = float(scale.scaleb(int(value.as_tuple().exponent)))
        is_timed = unit == "ms" or unit.endswith("/s")
        measurement = found.setdefault(
            name,
            Measurement(name=name, unit=unit, clock="wall" if is_timed else "none", samples=[]),
        )
        if measurement["unit"] != unit:
            raise RunFailedError(
                "bad figure", f"the figure {name} is in both {measurement['unit']} and {unit}"
            )
        measurement["samples"].append(float(value * scale))
        measurement["resolution"] = min(resolution, measurement.get("resolution", resolution))
    return list(found.values())
