import socket
import struct
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netproof.linux import netlink
from netproof.linux.btf import Btf, BtfError
from netproof.udp_drops import cli, sockets
from netproof.udp_drops.findings import printable
from netproof.udp_drops.sources import Event, parse_event

u32 = st.integers(0, 2**32 - 1)
NAMES = b"\0int\0sock\0common\0port\0port_t\0"


def btf(outer_bits, union_bits, inner_bits):
    """struct sock { union { typedef-of-struct { int port:3; } common; }; };"""

    def kind(name, number, target, *members, flag=0):
        at = NAMES.index(name + b"\0")
        head = struct.pack("=III", at, flag << 31 | number << 24 | len(members), target)
        return head + b"".join(
            struct.pack("=III", NAMES.index(member + b"\0"), *rest) for member, *rest in members
        )

    types = b"".join(
        [
            kind(b"int", 1, 4) + bytes(4),
            kind(b"", 4, 8, (b"port", 1, 3 << 24 | inner_bits), flag=1),
            kind(b"port_t", 8, 2),
            kind(b"", 5, 8, (b"common", 3, union_bits)),
            kind(b"sock", 4, 8, (b"int", 1, 0), (b"", 4, outer_bits)),
        ]
    )
    sizes = 0, len(types), len(types), len(NAMES)
    return struct.pack("=HBBIIIII", 0xEB9F, 1, 0, 24, *sizes) + types + NAMES


bits = st.integers(0, 2**24 - 1)


@given(bits, bits, bits)
def test_btf_offsets_add_up_through_unions_and_typedefs(outer, union, inner):
    types = Btf(btf(outer, union, inner))
    assert types.bit_offset("sock", "common.port") == outer + union + inner
    with pytest.raises(BtfError, match="does not describe port in struct sock"):
        types.bit_offset("sock", "port")


@given(st.data())
def test_damaged_btf_raises_nothing_but_its_own_error(data):
    damaged = bytearray(btf(8, 16, 32))
    for _ in range(data.draw(st.integers(0, 4))):
        damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    length = data.draw(st.just(len(damaged)) | st.integers(0, len(damaged)))
    with suppress(BtfError):
        assert Btf(bytes(damaged[:length])).bit_offset("sock", "common.port") >= 0


@given(st.ip_addresses(), st.integers(0, 65535), st.integers(1, 2**64 - 1), u32, u32, u32, u32)
def test_a_sample_and_an_event_name_a_socket_alike(ip, port, cookie, inode, queued, limit, drops):
    family = socket.AF_INET if ip.version == 4 else socket.AF_INET6
    reply = struct.pack("=B3x2s2x16s20xQ16xI", family, port.to_bytes(2), ip.packed, cookie, inode)
    reply += netlink.attribute(7, struct.pack("=9I", queued, limit, *[0] * 6, drops))
    (sample,) = sockets.parse_samples(netlink.message(20, reply))
    address = f"{ip}:{port}" if ip.version == 4 else f"[{ip}]:{port}"
    assert sample == (cookie, inode, address, queued, limit, drops)

    shown = f"::ffff:{ip}" if ip.version == 4 else ip
    line = (
        f"udp_rcvbuf_drop: sock_cookie={cookie:x} netns={inode} family={family.name} protocol=17"
        f" addr={shown} port={port} queued={queued} limit={limit} truesize=832 so_rcvbuf=1 rc=-12"
    )
    assert parse_event(line) == Event(
        cookie, inode, address, "buffer_full", queued, limit, 832, True
    )


@given(st.text())
def test_no_name_can_control_the_terminal(name):
    assert printable(name).isprintable()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--seconds", "0"], "not a positive number"),
        (["--seconds", "nan"], "not a positive number"),
        (["--seconds", "soon"], "not a positive number"),
        (["--source", "magic"], "invalid choice"),
        (["--btf", "/absent"], "cannot read /absent"),
        (["--btf", __file__], "not raw BTF"),
    ],
)
def test_bad_arguments_are_refused_at_once(arguments, complaint, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.run(arguments)
    assert complaint in capsys.readouterr().err
