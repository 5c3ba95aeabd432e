"""Reads the figures that a script prints, each as `figure: NAME = VALUE UNIT`."""

import re
from decimal import Decimal

from netproof.errors import NetproofError
from netproof.results import Measurement

_START = re.compile(r"\s*figure\s*:", re.IGNORECASE)
_FIGURE = re.compile(
    r"(?P<name>.*\S)\s*=\s*(?P<value>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?+)"
    r"\s*(?P<unit>(?:[^\W\d]|[/%])[^=]*)"
)
_MILLISECONDS = {"s": "1e3", "ms": "1", "us": "1e-3", "\N{MICRO SIGN}s": "1e-3", "ns": "1e-6"}


def parse(output: str) -> list[Measurement]:
    """A name that recurs gives more samples."""
    found: dict[str, Measurement] = {}
    for line in output.splitlines():
        if not (start := _START.match(line)):
            continue
        if not (figure := _FIGURE.fullmatch(line[start.end() :].strip())):
            raise NetproofError(
                "expected `figure: NAME = VALUE UNIT`, with a value such as 1200 or 3.5,"
                f" found: {line.strip()[:100]}"
            )
        name, value, unit = figure["name"], Decimal(figure["value"]), figure["unit"]
        scale = Decimal(_MILLISECONDS.get(unit, 1))
        # A sample is no finer than its last digit.
        resolution = float(scale.scaleb(int(value.as_tuple().exponent)))
        unit = "ms" if unit in _MILLISECONDS else unit
        is_timed = unit == "ms" or unit.endswith("/s")
        measurement = found.setdefault(
            name,
            Measurement(name=name, unit=unit, clock="wall" if is_timed else "none", samples=[]),
        )
        if measurement["unit"] != unit:
            raise NetproofError(f"the figure {name} is in both {measurement['unit']} and {unit}")
        measurement["samples"].append(float(value * scale))
        measurement["resolution"] = min(resolution, measurement.get("resolution", resolution))
    return list(found.values())
