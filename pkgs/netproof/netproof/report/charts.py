"""The SVG drawings of the HTML report. They are trees of elements, so text stays text."""

import math
from collections.abc import Callable, Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement

from netproof.report.plain import figure
from netproof.report.verdicts import MARGINS, Metric
from netproof.results import Curve
from netproof.text import inert

SIDE_COLOURS = ("#8a8f98", "#1f6feb", "#bf8700", "#8250df")
VERDICT_COLOURS = {"better": "#1a7f37", "worse": "#cf222e"}
INK, FAINT = "#57606a", "#d8dee4"
# The ratios that a bar can show, as a power of ten on either side of 1.
DECADES = 3


def add(parent: Element, tag: str, text: str = "", **attributes: object) -> Element:
    named = {
        name.rstrip("_").replace("_", "-"): f"{value:.1f}"
        if isinstance(value, float)
        else str(value)
        for name, value in attributes.items()
    }
    element = SubElement(parent, tag, {name: inert(value) for name, value in named.items()})
    element.text = inert(text)
    return element


def _canvas(parent: Element, width: int, height: int, title: str) -> Element:
    size = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
    svg = add(parent, "svg", "", **size, role="img", font_size=12, font_family="sans-serif")
    add(svg, "title", title)
    return svg


def ratio_bar(parent: Element, metric: Metric) -> None:
    """The ratio and its interval, on a logarithmic scale, over the band that counts as the same."""
    if not (comparison := metric.comparison):
        return
    half = 90

    def place(ratio: float) -> float:
        return half + (half - 4) * max(-1.0, min(1.0, math.log10(ratio) / DECADES))

    svg = _canvas(parent, 2 * half, 18, f"{metric.name}: {comparison.verdict}")
    for decade in range(-DECADES, DECADES + 1):
        add(svg, "path", d=f"M{place(10.0**decade):.1f} 0v18", stroke=FAINT if decade else INK)
    edge = place(1 + MARGINS[metric.any["clock"]]) - half
    add(svg, "rect", x=half - edge, width=2 * edge, height=18, fill=INK, opacity="0.3")
    colour = VERDICT_COLOURS.get(comparison.verdict, INK)
    if comparison.interval:
        low, high = map(place, comparison.interval)
        add(svg, "path", d=f"M{low:.1f} 9H{high:.1f}", stroke=colour, stroke_width=3)
    add(svg, "circle", cx=place(comparison.ratio), cy=9, r=4, fill=colour)


def topology(parent: Element, nodes: Mapping[str, Mapping[str, int]]) -> None:
    """Nodes in a row, over a line for each segment."""
    segments = sorted({segment for nics in nodes.values() for segment in nics.values()})
    pitch, left = 150, 80
    svg = _canvas(parent, left + pitch * len(nodes), 56 + 22 * len(segments), "The topology")
    plugs: dict[int, list[float]] = {segment: [] for segment in segments}
    for column, (name, nics) in enumerate(nodes.items()):
        x = left + column * pitch
        add(svg, "rect", x=x, y=1, width=130, height=28, rx=4, fill="none", stroke=INK)
        add(svg, "text", name, x=x + 65, y=19, text_anchor="middle", fill="currentColor")
        for number, (nic, segment) in enumerate(nics.items()):
            plug, y = x + 130 * (number + 0.3) / len(nics), 60 + 22 * segments.index(segment)
            plugs[segment].append(plug)
            add(svg, "path", d=f"M{plug:.1f} 29V{y}", stroke=INK)
            add(svg, "circle", cx=plug, cy=y, r=3, fill=INK)
            add(svg, "text", nic, x=plug + 3, y=43, fill=INK)
    for row, segment in enumerate(segments):
        y = 60 + 22 * row
        add(svg, "text", f"segment {segment}", x=0, y=y + 4, fill=INK)
        add(svg, "path", d=f"M{min(plugs[segment]):.1f} {y}H{max(plugs[segment]):.1f}", stroke=INK)


def _axis(
    values: Sequence[float], start: int, end: int
) -> tuple[Callable[[float], float], list[float]]:
    """Return the place of a value, and round values to mark. An axis always includes zero."""
    least, most = min(0, *values), max(0, *values)
    rough = (most - least or 1) / 4
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    first = math.floor(least / step)
    last = max(first + 1, math.ceil(most / step))
    return (
        lambda value: start + (end - start) * (value / step - first) / (last - first),
        [round(number * step, 12) for number in range(first, last + 1)],
    )


def curves(parent: Element, by_side: Mapping[str, Sequence[Curve]]) -> Element:
    """A line for each boot, in the colour of its kernel."""
    drawn = [each for boots in by_side.values() for each in boots]
    first, points = drawn[0], [point for each in drawn for point in each["points"]]
    left, right, top, bottom = 70, 440, 48, 240
    svg = _canvas(parent, 460, 280, first["name"])
    add(svg, "text", first["name"], x=0, y=14, font_weight="bold", fill=INK)
    x_of, x_marks = _axis([x for x, _ in points] or [0], left, right)
    y_of, y_marks = _axis([y for _, y in points] or [0], bottom, top)
    for mark in x_marks:
        add(svg, "text", _mark(mark), x=x_of(mark), y=bottom + 16, text_anchor="middle", fill=INK)
    for mark in y_marks:
        add(svg, "path", d=f"M{left} {y_of(mark):.1f}H{right}", stroke=FAINT)
        add(svg, "text", _mark(mark), x=left - 6, y=y_of(mark) + 4, text_anchor="end", fill=INK)
    add(svg, "text", first["x_label"], x=right, y=bottom + 34, text_anchor="end", fill=INK)
    add(svg, "text", first["y_label"], x=0, y=top - 14, fill=INK)
    for number, (side, boots) in enumerate(by_side.items()):
        colour = SIDE_COLOURS[number % len(SIDE_COLOURS)]
        if boots:
            add(svg, "text", side, x=left + 60 + 85 * number, y=top - 14, fill=colour)
        for boot in boots:
            line = " ".join(f"{x_of(x):.1f},{y_of(y):.1f}" for x, y in boot["points"])
            add(svg, "polyline", points=line, fill="none", stroke=colour, stroke_width=2)
    return svg


def _mark(value: float) -> str:
    return figure(value) if value == int(value) else f"{value:g}"
