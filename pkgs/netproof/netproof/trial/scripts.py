"""Takes in a user's script, and the name of a selftest."""

import difflib
import re
import shlex
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from netproof.contract.driver import SHARED_FOLDER
from netproof.contract.request import Script
from netproof.errors import NetproofError
from netproof.program.nix import Nix
from netproof.program.scripts import ScriptTest
from netproof.trial import diffs, files

SELFTESTS = "tools/testing/selftests"
VARIABLE = "NETPROOF_SELFTESTS"
SCRIPT_SECONDS, SELFTEST_SECONDS = 120, 900
PEER, INSTRUCTION_CLOCK = "peer", "instruction-clock"
_WISHES = re.compile(r"\s*#\s*netproof\s*:(.*)", re.IGNORECASE)
_ELF = b"\x7fELF"


@dataclass(frozen=True)
class UsersScript:
    path: Path
    content: bytes
    wishes: set[str]

    @property
    def name(self) -> str:
        return "script" if self.path == files.STANDARD_INPUT else files.as_utf8(self.path.name)

    def as_test(self, nix: Nix, seconds: int | None) -> ScriptTest:
        name, has_folder = self.name, self.path != files.STANDARD_INPUT and self.path.is_file()
        shell = [] if self.content.startswith((b"#!", _ELF)) else ["bash"]
        script = Script(
            name=name,
            node="dut",
            folder=SHARED_FOLDER,
            command=[*shell, f"./{name}"],
            file=nix.store_bytes("script", self.content),
            seconds=seconds or SCRIPT_SECONDS,
            has_subtests=False,
            keeps_errors_apart=False,
        )
        return ScriptTest(
            script,
            has_peer=PEER in self.wishes,
            clock="instructions" if INSTRUCTION_CLOCK in self.wishes else "wall",
            share=self.path.parent.resolve() if has_folder else None,
        )


def read(path: Path) -> UsersScript:
    name, content = files.name_of(path), files.read(path, keep=_ELF)
    if content.startswith(_ELF):
        return UsersScript(path, content, set())
    if b"\0" in content:
        raise NetproofError(f"{name} is neither a script nor a program: it holds a NUL byte")
    if re.search(rb"\r(?!$)", content.partition(b"\n")[0]):
        raise NetproofError(f"the lines of {name} end in a bare carriage return")
    if content.lstrip().startswith(b"#!"):
        content = content.lstrip()
    return UsersScript(path, content, wishes_in(name, content.decode(errors="replace")))


def read_reproducer(path: Path) -> UsersScript:
    script, name = read(path), files.name_of(path)
    if not script.content.strip():
        raise NetproofError(f"{name} is empty, so it can show nothing")
    if path.suffix in (".patch", ".diff") and diffs.holds_diff(script.content):
        raise NetproofError(f"{name} is a patch; --script takes the script that tests it")
    return script


def wishes_in(name: str, text: str) -> set[str]:
    wishes = set()
    for number, line in enumerate(text.split("\n"), 1):
        found = _WISHES.match(line)
        for wish in re.findall(r"[^\s,]+", found[1].lower()) if found else []:
            if wish not in (PEER, INSTRUCTION_CLOCK):
                raise NetproofError(
                    f"{name}:{number}: a script can ask for {PEER} or {INSTRUCTION_CLOCK},"
                    f" not {wish!r}"
                )
            wishes.add(wish)
    if len(wishes) > 1:
        raise NetproofError(f"{name} cannot have both: the instruction clock runs one node alone")
    return wishes


@dataclass(frozen=True)
class Selftest:
    # Within tools/testing/selftests.
    path: PurePosixPath
    arguments: list[str]

    @property
    def name(self) -> str:
        return shlex.join([str(self.path), *self.arguments])

    def as_test(self, built: Path, seconds: int | None) -> ScriptTest:
        script = Script(
            name=self.name,
            node="dut",
            folder=str(built / SELFTESTS / self.path.parent),
            command=["env", "KSFT_MACHINE_SLOW=yes", f"./{self.path.name}", *self.arguments],
            seconds=seconds or SELFTEST_SECONDS,
            has_subtests=True,
            keeps_errors_apart=False,
        )
        return ScriptTest(script)


def parse_selftest(text: str) -> Selftest:
    """Takes the path from anywhere above the selftests, and kselftest's own FOLDER:NAME."""
    try:
        name, *arguments = shlex.split(text)
    except ValueError as error:
        raise NetproofError(f"--selftest expects a name and its arguments: {text!r}") from error
    path = PurePosixPath(name.rpartition("selftests/")[2].replace(":", "/").removesuffix(".c"))
    if not re.fullmatch(r"(?:\w[\w.-]*/)*\w[\w.-]*", str(path), re.ASCII):
        raise NetproofError(f"--selftest expects a path in {SELFTESTS}, found {name!r}")
    return Selftest(path if path.parent.name else "net" / path, arguments)


def require_in(selftest: Selftest, trees: list[Path]) -> None:
    folders = [tree / SELFTESTS / selftest.path.parent for tree in trees]
    known = {
        each.name.removesuffix(".c")
        for folder in folders
        for pattern in ("*.sh", "*.py", "*.c")
        for each in folder.glob(pattern)
    }
    if selftest.path.name not in known:
        close = difflib.get_close_matches(selftest.path.name, known, n=1)
        hint = f"; did you mean {selftest.path.with_name(close[0])}?" if close else ""
        raise NetproofError(f"the patched source has no {SELFTESTS}/{selftest.path}{hint}")
