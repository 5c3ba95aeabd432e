"""Adds files and lines to a kernel's trace. pkgs/kernel/workshop finds them."""

import re

VARIABLE = "NETPROOF_FRAMES"
# The kernel marks with "? " what it only found lying on the stack.
_FRAME = re.compile(r"(?<![\w.$])(?<!\? )([A-Za-z_][\w.$]*)\+0x([0-9a-f]+)/0x([0-9a-f]+)")
_HAS_LINE = re.compile(r"\.[chS]:\d+")


def _key(frame: re.Match[str]) -> str:
    """Most frames are return addresses, which lie just past their call."""
    offset = int(frame[2], 16)
    if "RIP: " not in frame.string:
        offset = max(0, offset - 1)
    return f"{frame[1]} {offset} {int(frame[3], 16)}"


def _frame_of(line: str) -> re.Match[str] | None:
    return None if _HAS_LINE.search(line) else _FRAME.search(line)


def frames_in(text: str) -> list[str]:
    return sorted({_key(frame) for frame in map(_frame_of, text.split("\n")) if frame})


def has_trace(text: str) -> bool:
    return _FRAME.search(text) is not None


def annotate(text: str, table: str) -> str:
    """A row of the table is a frame, then each function and its line, the innermost first."""
    places = {}
    for row in table.splitlines():
        key, *cells = row.split("\t")
        pairs = [each for each in zip(cells[::2], cells[1::2], strict=True) if "?" not in each[1]]
        if pairs:
            *inlined, (_, outermost) = pairs
            within = (f", in {function} at {line}" for function, line in reversed(inlined))
            places[key] = f" at {outermost}{''.join(within)}"

    def with_place(line: str) -> str:
        frame = _frame_of(line)
        return line + places.get(_key(frame), "") if frame else line

    return "\n".join(map(with_place, text.split("\n")))
