import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netproof.guest import capture
from netproof.guest.layout import Layout, Member, parse_pahole

names = st.from_regex(r"[a-z_][a-z0-9_]{0,12}", fullmatch=True)
DECLARATIONS = [
    "\tlong unsigned int          {};",
    "\tstruct net_device *        {};",
    "\tchar                       {}[16];",
    "\tlong unsigned int          {} __attribute__((__aligned__(64)));",
    "\t\t\tu32 {};",
    "\t}} {};",
]
members = st.dictionaries(
    names, st.tuples(st.sampled_from(DECLARATIONS), st.integers(0, 9999), st.integers(0, 999))
)


@given(members, st.integers(0, 63))
def test_pahole_is_read(declared, bit):
    body = "".join(
        f"{form.format(name)} /* {offset:5} {size:5} */\n"
        for name, (form, offset, size) in declared.items()
    )
    body += f"\t\tlong unsigned int Flag:1; /*     8:{bit:2}  8 */\n"
    text = (
        "\nstruct wanted_too {\n\tint Other; /*     0     4 */\n\t/* size: 4 */\n};\n"
        f"struct wanted {{\n{body}\n\t/* size: 128, cachelines: 2 */\n}};\n"
    )
    expected = {name: Member(offset, size, 0) for name, (_, offset, size) in declared.items()}
    assert parse_pahole(text, "wanted") == Layout(128, expected | {"Flag": Member(8, 8, bit)})
    with pytest.raises(ValueError, match="no struct absent"):
        parse_pahole(text, "absent")


tags = st.lists(st.tuples(st.sampled_from(capture.VLAN_PROTOCOLS), st.integers(0, 0xFFFF)))


@given(tags, tags, names)
def test_a_frames_tags_are_read_outermost_first(stripped, inside, text):
    data = bytes(range(12)) + b"".join(struct.pack("!HH", *tag) for tag in inside)
    data += b"\x08\x00" + bytes(28) + capture.marked(text) + bytes(9)
    outer = [list(tag) for tag in stripped]
    assert capture.parse_frame(data, outer) == {
        "destination": "00:01:02:03:04:05",
        "source": "06:07:08:09:0a:0b",
        "tags": outer + [[protocol, control & 0xFFF] for protocol, control in inside],
        "text": text,
    }
