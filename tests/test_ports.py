"""A port adds the same lines as the patch for 6.12, but for those in patches/port-differences.

So a fix cannot reach one of them alone. With NETPROOF_UPDATE=1, that file is written afresh.
"""

import difflib
import os
from pathlib import Path

PATCHES = Path(__file__).parents[1] / "patches"
HEADING = """\
# The lines that each port adds (+) or does without (-), compared with the patch for 6.12.
# tests/test_ports.py writes and checks this file. Review a change to it as you would the port.
"""


def added_lines(patch):
    _, _, diff = patch.read_text().partition("\ndiff --git ")
    return [line[1:] for line in diff.splitlines() if line.startswith("+")]


def differences(port):
    original = port.parents[1] / port.name
    changes = difflib.unified_diff(added_lines(original), added_lines(port), n=0, lineterm="")
    return "".join(f"{line}\n" for line in list(changes)[2:] if not line.startswith("@@"))


def test_ports_differ_only_as_recorded():
    ports = sorted(PATCHES.glob("*/*/*.patch"))
    assert ports
    text = HEADING + "".join(
        f"\n{port.relative_to(PATCHES)}\n{differences(port)}" for port in ports if differences(port)
    )
    record = PATCHES / "port-differences"
    if os.environ.get("NETPROOF_UPDATE"):
        record.write_text(text)
    assert text == record.read_text()
