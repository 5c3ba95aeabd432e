"""Where single drops are learnt from: our kernel's events, or a probe on a stock kernel."""

import errno
import ipaddress
import re
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from netproof.linux.btf import Btf, BtfError
from netproof.linux.files import read
from netproof.udp_drops import tracefs
from netproof.udp_drops.sockets import endpoint

KERNEL_BTF = Path("/sys/kernel/btf/vmlinux")
SOCK_RCVBUF_LOCK = 2
_EVENTS = ("udp/udp_rcvbuf_drop", "udp/udp_rcvbuf_full")
_FIELD = re.compile(r"(\w+)=(\S+)")

Cause = Literal["buffer_full", "udp_memory"]


class UnavailableError(Exception):
    """Says what a source lacks."""


class Event(NamedTuple):
    # 0 if the kernel has not yet given the socket one.
    cookie: int
    namespace: int
    address: str
    # None for a datagram that was accepted, and filled the buffer.
    cause: Cause | None
    queued: int
    limit: int
    truesize: int
    set_by_application: bool


class Source(NamedTuple):
    buffer: tracefs.Buffer
    parse: Callable[[str], Event]


def parse_event(line: str) -> Event:
    fields = dict(_FIELD.findall(line))
    address = ipaddress.IPv6Address(fields["addr"])
    shown = address.ipv4_mapped if fields["family"] == "AF_INET" else address
    causes: dict[int, Cause] = {-errno.ENOMEM: "buffer_full", -errno.ENOBUFS: "udp_memory"}
    return Event(
        cookie=int(fields["sock_cookie"], 16),
        namespace=int(fields["netns"]),
        address=endpoint(str(shown), int(fields["port"])),
        cause=causes.get(int(fields["rc"])),
        queued=int(fields["queued"]),
        limit=int(fields["limit"]),
        truesize=int(fields["truesize"]),
        set_by_application=fields["so_rcvbuf"] == "1",
    )


@contextmanager
def events() -> Iterator[Source]:
    if not all(map(tracefs.has_event, _EVENTS)):
        raise UnavailableError("this kernel lacks netproof's udp_rcvbuf events")
    with tracefs.recording(dict.fromkeys(_EVENTS, f"protocol == {socket.IPPROTO_UDP}")) as buffer:
        yield Source(buffer, parse_event)


def _drop_reasons() -> dict[int, Cause]:
    """Their numbers change from one kernel to the next."""
    described = read(f"{tracefs.root()}/events/skb/kfree_skb/format")
    numbers = {name: int(number) for number, name in re.findall(r'\{ (\d+), "(\w+)" \}', described)}
    if " rx_sk;" not in described or "SOCKET_RCVBUFF" not in numbers:
        raise UnavailableError("skb:kfree_skb names no socket before Linux 6.11")
    return {numbers["SOCKET_RCVBUFF"]: "buffer_full", numbers["PROTO_MEM"]: "udp_memory"}


def _probe_fields(btf: Btf, sock: str, skb: str, reason: str) -> str:
    def at(struct: str, path: str, pointer: str = sock) -> str:
        return f"+{btf.bit_offset(struct, path) // 8}({pointer})"

    namespace = at("sock", "__sk_common.skc_net")
    fields = {
        "reason": f"{reason}:u32",
        "protocol": f"{at('sock', 'sk_protocol')}:u16",
        "type": f"{at('sock', 'sk_type')}:u16",
        "cookie": f"{at('sock', '__sk_common.skc_cookie')}:u64",
        "netns": f"{at('net', 'ns.inum', namespace)}:u32",
        "port": f"{at('sock', '__sk_common.skc_num')}:u16",
        "queued": f"{at('sock', 'sk_backlog.rmem_alloc')}:u32",
        "limit": f"{at('sock', 'sk_rcvbuf')}:u32",
        "locks": f"{at('sock', 'sk_userlocks')}:b4@{btf.bit_offset('sock', 'sk_userlocks') % 8}/8",
        "truesize": f"{at('sk_buff', 'truesize', skb)}:u32",
    }
    return " ".join(f"{name}={place}" for name, place in fields.items())


@contextmanager
def probe(btf_file: Path) -> Iterator[Source]:
    """Read the socket that skb:kfree_skb points to, or else that its caller is given."""
    reasons = _drop_reasons()
    try:
        btf = Btf(btf_file.read_bytes())
        of_event = _probe_fields(btf, "$rx_sk", "$skbaddr", "$reason")
        of_call = _probe_fields(btf, "$arg1", "$arg2", "$arg3")
    except FileNotFoundError as error:
        raise UnavailableError(
            f"a probe needs the kernel's types, and {btf_file} is missing (see --btf)"
        ) from error
    except BtfError as error:
        raise UnavailableError(f"{btf_file} is of no use: {error}") from error

    def parse(line: str) -> Event:
        found = {name: int(value) for name, value in _FIELD.findall(line)}
        return Event(
            cookie=found["cookie"],
            namespace=found["netns"],
            address=f"?:{found['port']}",
            cause=reasons[found["reason"]],
            queued=found["queued"],
            limit=found["limit"],
            truesize=found["truesize"],
            set_by_application=bool(found["locks"] & SOCK_RCVBUF_LOCK),
        )

    is_udp = f"protocol == {socket.IPPROTO_UDP} && type == {socket.SOCK_DGRAM}"
    wanted = " || ".join(f"reason == {number}" for number in reasons)
    attached = tracefs.event_probe(
        f"skb.kfree_skb {of_event} if {wanted}", f"sk_skb_reason_drop {of_call}"
    )
    with attached as event, tracefs.recording({event: f"{is_udp} && ({wanted})"}) as buffer:
        yield Source(buffer, parse)
