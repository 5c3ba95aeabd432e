"""Names what the config of a trial's kernel lacks, as the flags that add it."""

import re
from collections.abc import Iterable
from functools import cached_property

from netproof.errors import UntestableError
from netproof.linux import image_config
from netproof.program.processes import say
from netproof.trial import diffs, kconfig
from netproof.trial.kbuild import Makefiles
from netproof.trial.kernel import WITH_CHANGE, Prepared
from netproof.trial.scripts import SELFTESTS, Selftest


class Symbols:
    def __init__(self, prepared: Prepared) -> None:
        self._prepared = prepared

    def require_some_change_built(self) -> None:
        """A patch to code that is not compiled would pass every test."""
        changed = sorted(
            {
                name.decode().partition("/")[2]
                for patch in self._prepared.changes
                for name in diffs.changed_files(patch.diff)
            }
        )
        code = [name for name in changed if re.fullmatch(r"(?!tools/).*\.[chS]", name)]
        if not code or self._enabled is None:
            return
        unbuilt = {name: need for name in code if (need := self._makefiles.lacking_for_file(name))}
        if unbuilt:
            flags = self._flags(symbol for need in unbuilt.values() for symbol in need)
            message = f"this kernel does not build {', '.join(unbuilt)}; add {flags}"
            if len(unbuilt) == len(code):
                raise UntestableError(message)
            say(message)

    def for_modules(self, aliases: Iterable[str]) -> str:
        if not (aliases := list(dict.fromkeys(aliases))) or self._enabled is None:
            return ""
        return self._flags(
            symbol for alias in aliases for symbol in self._makefiles.lacking_for_module(alias)
        )

    def for_selftest(self, selftest: Selftest) -> str:
        """Its folder lists what any of the tests there may need."""
        lists = (
            tree / SELFTESTS / selftest.path.parent / "config" for tree in self._prepared.trees
        )
        if (
            not (file := next((each for each in lists if each.is_file()), None))
            or not self._enabled
        ):
            return ""
        wanted = image_config.parse(file.read_text())
        return self._flags(
            each for each in wanted if wanted[each] != "n" and each not in self._enabled
        )

    def _flags(self, symbols: Iterable[str]) -> str:
        return " ".join(
            f"--config {each}={'m' if each in self._kconfig.tristate else 'y'}"
            for each in dict.fromkeys(symbols)
            if each in self._kconfig.settable
        )

    @cached_property
    def _enabled(self) -> dict[str, str] | None:
        image = self._prepared.build(WITH_CHANGE) / "bzImage"
        config = image_config.extract(image.read_bytes())
        return None if config is None else image_config.parse(config)

    @cached_property
    def _makefiles(self) -> Makefiles:
        return Makefiles(self._prepared.trees, self._enabled or {})

    @cached_property
    def _kconfig(self) -> kconfig.Symbols:
        added = [patch.diff for patch in self._prepared.changes]
        return kconfig.symbols_of(self._prepared.trees[-1], added)
