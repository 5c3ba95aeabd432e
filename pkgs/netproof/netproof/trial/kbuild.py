"""Reads Makefiles for the config symbols that a file or a module needs in order to be built."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath

_RULE = re.compile(r"^[ \t]*([\w-]+?)-(y|m|objs|\$\(.*?\))[ \t]*[:+]?=([^#\n]*)", re.MULTILINE)
_NETWORK_CODE = ("net", "drivers/net", "crypto")
# From what the kernel asks modprobe for, to the module's name.
_ALIASES = {
    r"net-(sch|cls|act)-(.*)": r"\1_\2",
    r"(?:rtnl-link|tcp-ulp|crypto|net-pf-16-proto-16-family)-(.*)": r"\1",
    r"nft-expr-(?:\d+-)?(.*)": r"nft_\1",
    r"ip6?t_(.*)": r"xt_\1",
    r"team-mode-(.*)": r"team_mode_\1",
    r"nfct-helper-(.*)": r"nf_conntrack_\1",
    r".*-family-ovs_.*": "openvswitch",
    r"net-pf-(?:2|10)-proto-132.*": "sctp",
    r"net-pf-15": "af_key",
    r"net-pf-21": "rds",
    r"net-pf-29": "can",
    r"net-pf-30": "tipc",
    r"net-pf-40": "vsock",
    r"net-pf-41": "kcm",
    r"net-pf-43": "smc",
    r"net-pf-44": "xsk",
    r"(.*)": r"\1",
}


class Makefiles:
    def __init__(self, trees: Sequence[Path], enabled: Collection[str]) -> None:
        """A file of an earlier tree hides that of a later one."""
        self._trees = trees
        self._enabled = enabled

    def lacking_for_file(self, file: str) -> list[str]:
        """What a Makefile hides in a conditional goes unseen, so this errs towards none."""
        path = PurePosixPath(file)
        if path.suffix != ".c":
            return []
        return self._lacking_for_object(path.with_suffix(".o"))

    def lacking_for_module(self, alias: str) -> list[str]:
        names = {
            found.expand(name).replace("-", "_")
            for pattern, name in _ALIASES.items()
            if (found := re.fullmatch(pattern, alias))
        }
        tree = self._trees[-1]
        for top in _NETWORK_CODE:
            for makefile in sorted((tree / top).rglob("Makefile")):
                folder = PurePosixPath(makefile.parent.relative_to(tree))
                for whole, _, member in self._rules(folder):
                    if whole == "obj" and member.removesuffix(".o").replace("-", "_") in names:
                        return self._lacking_for_object(folder / member)
        return []

    def _lacking_for_object(self, path: PurePosixPath) -> list[str]:
        lacking = self._lacking(path.parent, path.name)
        for folder in path.parents[:-1]:
            lacking = self._lacking(folder.parent, f"{folder.name}/") + lacking
        return list(dict.fromkeys(lacking))

    def _lacking(self, folder: PurePosixPath, name: str) -> list[str]:
        ways = []
        for whole, condition, member in self._rules(folder):
            if member == name:
                is_part = whole != "obj" and f"{whole}.o" != name
                symbols = re.findall(r"CONFIG_\w+", condition)
                own = [symbol for symbol in symbols if symbol not in self._enabled]
                ways.append((self._lacking(folder, f"{whole}.o") if is_part else []) + own)
        return min(ways, key=len, default=[])

    def _rules(self, folder: PurePosixPath) -> Iterator[tuple[str, str, str]]:
        """For `bridge-$(CONFIG_X) += br_x.o`: bridge, $(CONFIG_X) and br_x.o."""
        files = (tree / folder / name for name in ("Kbuild", "Makefile") for tree in self._trees)
        if file := next(filter(Path.is_file, files), None):
            text = file.read_text(errors="replace").replace("\\\n", " ")
            for whole, condition, members in _RULE.findall(text):
                yield from ((whole, condition, member) for member in members.split())
