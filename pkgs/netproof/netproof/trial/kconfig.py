"""Lists the symbols that a source tree's Kconfig files define, without building Kconfig."""

import re
from dataclasses import dataclass
from pathlib import Path

# A diff's added lines count too, hence the plus.
_ENTRY = re.compile(rb"^\+?[ \t]*(?:menu)?config[ \t]+(\w+)[ \t]*(?:#.*)?$", re.MULTILINE)
_PROMPT = re.compile(rb"""^\+?[ \t]*(?:bool|tristate|int|hex|string|prompt)\s*["'\\]""", re.M)
_TRISTATE = re.compile(rb"^\+?[ \t]*tristate\b", re.MULTILINE)
_OTHER_ARCHITECTURE = re.compile(r"arch/(?!x86/)[^/]+/")


@dataclass(frozen=True)
class Symbols:
    known: set[str]
    # Those with a prompt. The others follow from the compiler and from these.
    settable: set[str]
    # Those that can be a module.
    tristate: set[str]


def defined_by(diff: bytes) -> set[str]:
    return {f"CONFIG_{name.decode()}" for name in _ENTRY.findall(diff)}


def symbols_of(source: Path, diffs: list[bytes]) -> Symbols:
    texts = [(diff, True) for diff in diffs] + [
        (path.read_bytes(), not _OTHER_ARCHITECTURE.match(str(path.relative_to(source))))
        for path in source.rglob("Kconfig*")
        if path.is_file()
    ]
    symbols = Symbols(set(), set(), set())
    for text, is_ours in texts:
        pieces = _ENTRY.split(text)
        for name, body in zip(pieces[1::2], pieces[2::2], strict=True):
            symbol = f"CONFIG_{name.decode()}"
            symbols.known.add(symbol)
            if _TRISTATE.search(body):
                symbols.tristate.add(symbol)
            if is_ours and _PROMPT.search(body):
                symbols.settable.add(symbol)
    return symbols
