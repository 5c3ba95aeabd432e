"""Where the compiler put the members of a struct in the running kernel."""

import os
import re
from functools import cache
from typing import NamedTuple

from netproof.guest.system import output

# The harness links it here. It has debug info for a few files: see pkgs/kernel/default.nix.
VMLINUX = "/run/netproof-vmlinux"
CACHE_LINE = 64

_MEMBER = re.compile(
    r"^\t.*?(?P<name>\w+)(?:\[\w*\])*(?::\d+)?(?: __attribute__\(\(.*\)\))?;"
    r"\s*/\*\s*(?P<offset>\d+)(?::\s*(?P<bit>\d+))?\s+(?P<size>\d+) \*/$",
    re.MULTILINE,
)


class Member(NamedTuple):
    offset: int
    size: int
    bit: int


class Layout(NamedTuple):
    size: int
    members: dict[str, Member]


def parse_pahole(text: str, struct: str) -> Layout:
    """Members of unnamed unions and structs count as the struct's own."""
    body = text.partition(f"\nstruct {struct} {{\n")[2].partition("\n}")[0]
    size = re.search(r"^\t/\* size: (\d+)", body, re.MULTILINE)
    if size is None:
        raise ValueError(f"the kernel's debug info has no struct {struct}")
    members = {
        each["name"]: Member(int(each["offset"]), int(each["size"]), int(each["bit"] or 0))
        for each in _MEMBER.finditer(body)
    }
    return Layout(int(size[1]), members)


@cache
def _all_structs(module: str | None) -> str:
    is_loaded = module is not None and os.path.exists(f"/sys/module/{module}/initstate")
    file = output(f"modinfo --filename {module}").strip() if is_loaded else VMLINUX
    # Asked for just one, pahole 1.30 prints it and then fails.
    return "\n" + output(f"pahole --format_path dwarf {file}")


def layout_of(struct: str, module: str | None = None) -> Layout:
    """`module` has the struct on a kernel where that code is not built in."""
    return parse_pahole(_all_structs(module), struct)


def offset_of(struct: str, member: str, module: str | None = None) -> int:
    return layout_of(struct, module).members[member].offset
