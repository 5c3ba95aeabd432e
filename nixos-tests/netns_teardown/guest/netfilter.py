"""Connection tracking, over raw netlink: starting nft in each container would take too long."""

import re
import socket
import struct
from contextlib import closing

from netproof.guest.waiting import Deadline
from netproof.linux.files import read
from netproof.linux.netlink import (
    NLM_F_ACK,
    NLM_F_CREATE,
    Connection,
    attribute,
    message,
    nested,
    text,
)

NETLINK_NETFILTER = 12
SUBSYS_CONNTRACK, SUBSYS_NFTABLES = 1, 10
BATCH_BEGIN, BATCH_END = 16, 17
NFT_MSG_NEWTABLE, NFT_MSG_NEWCHAIN, NFT_MSG_NEWRULE = 0, 3, 6
NFPROTO_INET, NF_INET_LOCAL_IN = 1, 1
NFTA_TABLE_NAME = 1
NFTA_CHAIN_TABLE, NFTA_CHAIN_NAME, NFTA_CHAIN_HOOK = 1, 3, 4
NFTA_HOOK_HOOKNUM, NFTA_HOOK_PRIORITY = 1, 2
NFTA_RULE_TABLE, NFTA_RULE_CHAIN, NFTA_RULE_EXPRESSIONS = 1, 2, 4
NFTA_LIST_ELEM, NFTA_EXPR_NAME, NFTA_EXPR_DATA = 1, 1, 2
NFTA_CT_DREG, NFTA_CT_KEY, NFT_REG_1, NFT_CT_STATE = 1, 2, 1, 0
IPCTNL_MSG_CT_DELETE, CTA_MARK = 2, 8

NFGENMSG = struct.Struct("!BxH")
_IDENTITY = re.compile(r"\b(?:src|dst|sport|dport|id)=\S+")


def _number(kind: int, value: int) -> bytes:
    return attribute(kind, struct.pack("!I", value))


def _create(kind: int, *attributes: bytes, flags: int = 0) -> bytes:
    body = NFGENMSG.pack(NFPROTO_INET, 0) + b"".join(attributes)
    return message(SUBSYS_NFTABLES << 8 | kind, body, NLM_F_CREATE | flags)


_BATCH = NFGENMSG.pack(socket.AF_UNSPEC, SUBSYS_NFTABLES)
_READ_STATE = nested(
    NFTA_LIST_ELEM,
    text(NFTA_EXPR_NAME, "ct"),
    nested(NFTA_EXPR_DATA, _number(NFTA_CT_DREG, NFT_REG_1), _number(NFTA_CT_KEY, NFT_CT_STATE)),
)
_STATEFUL_FIREWALL = b"".join(
    [
        message(BATCH_BEGIN, _BATCH),
        _create(NFT_MSG_NEWTABLE, text(NFTA_TABLE_NAME, "firewall")),
        _create(
            NFT_MSG_NEWCHAIN,
            text(NFTA_CHAIN_TABLE, "firewall"),
            text(NFTA_CHAIN_NAME, "input"),
            nested(
                NFTA_CHAIN_HOOK,
                _number(NFTA_HOOK_HOOKNUM, NF_INET_LOCAL_IN),
                _number(NFTA_HOOK_PRIORITY, 0),
            ),
        ),
        _create(
            NFT_MSG_NEWRULE,
            text(NFTA_RULE_TABLE, "firewall"),
            text(NFTA_RULE_CHAIN, "input"),
            nested(NFTA_RULE_EXPRESSIONS, _READ_STATE),
            flags=NLM_F_ACK,
        ),
        message(BATCH_END, _BATCH),
    ]
)


def track_connections() -> None:
    """Add a rule that reads `ct state`, which turns tracking on in this namespace."""
    with closing(Connection(NETLINK_NETFILTER)) as connection:
        connection.send("firewall", _STATEFUL_FIREWALL)


def forget_connections(mark: int) -> None:
    body = NFGENMSG.pack(socket.AF_UNSPEC, 0) + _number(CTA_MARK, mark)
    with closing(Connection(NETLINK_NETFILTER)) as connection:
        connection.request("conntrack flush", SUBSYS_CONNTRACK << 8 | IPCTNL_MSG_CT_DELETE, body)


def flows() -> set[str]:
    """Return this namespace's entries, without their timers and states."""
    previous, deadline = None, Deadline("the same conntrack entries twice")
    # The file skips entries when others expire while it is being read.
    while True:
        entries = read("/proc/self/net/nf_conntrack").splitlines()
        current = {" ".join(_IDENTITY.findall(entry)) for entry in entries}
        if current == previous:
            return current
        deadline.check(f"{len(current)} entries, still changing")
        previous = current
