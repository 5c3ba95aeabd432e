"""Reads config fragments, so that each line takes effect, is refused or is said not to."""

import difflib
import re
from dataclasses import dataclass
from pathlib import Path

from netproof.errors import NetproofError, UntestableError
from netproof.program.processes import say
from netproof.trial import files
from netproof.trial.kconfig import Symbols

_REMARK = r"\s*(?:#.*)?"
_VALUE = r'[ymnYMN]|-?(?:0[xX])?[0-9a-fA-F]+|"(?:[^"\\]|\\.)*"'
_SETTING = re.compile(rf"(CONFIG_\w+)\s*=\s*({_VALUE}){_REMARK}")
# With any other spacing, Kconfig would pass over this as a comment.
_UNSET = re.compile(rf"#\s*(CONFIG_\w+)\s+(?i:is\s+not\s+set)\.?{_REMARK}")
_NEARLY_UNSET = re.compile(
    r"#\s*(?:(?i:config_)\w+|[A-Z0-9_]{2,})(?:=\w*)?\s+(?i:(?:is\s*)?(?:not|n.t|un)\s*set)\b"
)
_GENERATED = re.compile(
    r"^(?:# Automatically generated file|CONFIG_CC_VERSION_TEXT=)", re.MULTILINE
)


@dataclass(frozen=True)
class Setting:
    line: int
    symbol: str
    value: str

    def __str__(self) -> str:
        return f"# {self.symbol} is not set" if self.value == "n" else f"{self.symbol}={self.value}"


@dataclass(frozen=True)
class Fragment:
    name: str
    settings: list[Setting]
    # A .config as Kconfig writes it.
    is_whole: bool


def read(path: Path) -> Fragment:
    """One setting may stand in for a file."""
    if re.match(r"CONFIG_\w+\s*=", str(path)) and not path.exists():
        return parse("--config", str(path))
    return parse(files.name_of(path), files.read(path).decode(errors="replace"))


def parse(name: str, text: str) -> Fragment:
    settings: dict[str, Setting] = {}
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if found := _SETTING.fullmatch(line):
            value = found[2].lower() if found[2] in "YMN" else found[2]
        elif found := _UNSET.fullmatch(line):
            value = "n"
        elif _NEARLY_UNSET.match(line):
            raise NetproofError(
                f"{name}:{number}: expected # CONFIG_NAME is not set, found: {line[:80]}"
            )
        elif line and not line.startswith("#"):
            raise NetproofError(
                f"{name}:{number}: expected CONFIG_NAME=value, with y, m, n, a number or"
                f' "text", found: {line[:80]}'
            )
        else:
            continue
        if (earlier := settings.get(found[1])) and earlier.value != value:
            say(f"{name}:{number}: {found[1]}={value} overrides line {earlier.line}")
        settings[found[1]] = Setting(number, found[1], value)
    if not settings:
        raise NetproofError(f"{name} sets no CONFIG_ symbol")
    return Fragment(name, list(settings.values()), bool(_GENERATED.search(text)))


def fitted(fragment: Fragment, symbols: Symbols) -> bytes:
    """Return the lines for Kconfig, which says nothing of a symbol that it does not know."""
    settings = fragment.settings
    unknown = [each for each in settings if each.symbol not in symbols.known]
    if fragment.is_whole:
        settings = [each for each in settings if each.symbol in symbols.settable]
        if derived := len(fragment.settings) - len(settings) - len(unknown):
            say(f"{fragment.name}: passing over {derived} symbols that Kconfig works out itself")
        if unknown:
            names = ", ".join(each.symbol for each in unknown[:10])
            say(
                f"{fragment.name}: passing over {len(unknown)} symbols that this kernel lacks:"
                f" {names}{' and more' if unknown[10:] else ''}"
            )
        if not settings:
            raise NetproofError(f"{fragment.name} sets no symbol that a config can choose")
    elif unknown:
        raise UntestableError(
            "\n".join(_complaint(fragment, each, symbols) for each in unknown[:10])
        )
    return "".join(f"{each}\n" for each in settings).encode()


def known_part(fitted_lines: bytes, symbols: Symbols) -> bytes:
    """Leave out the symbols that only a change defines."""
    settings = parse("", fitted_lines.decode()).settings
    return "".join(f"{each}\n" for each in settings if each.symbol in symbols.known).encode()


def _complaint(fragment: Fragment, setting: Setting, symbols: Symbols) -> str:
    close = difflib.get_close_matches(setting.symbol.upper(), symbols.known, n=1, cutoff=0.9)
    hint = f"; did you mean {close[0]}?" if close else ""
    return f"{fragment.name}:{setting.line}: this kernel has no {setting.symbol}{hint}"
