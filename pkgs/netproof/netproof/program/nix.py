"""Builds a platform's outputs. Nix writes its progress to our standard error."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from netproof.contract.driver import chosen_accelerator
from netproof.errors import NetproofError
from netproof.program import traces
from netproof.program.drivers import Driver
from netproof.program.manifest import Manifest
from netproof.program.processes import say, supervised
from netproof.program.source import VARIABLE, Tree

OWN_SCENARIOS = "NETPROOF_SCENARIOS"
FIRST_BUILD = "The first time, that takes 15 to 50 minutes on two cores."
# The path comes through the environment, so that none of it is read as Nix code.
IMPORT_TREE = """builtins.path {
  name = "linux-source";
  path = /. + builtins.getEnv "NETPROOF_TREE";
  filter = path: _: baseNameOf path != ".git";
}"""


class Nix:
    def __init__(
        self, manifest: Manifest, checks: str = "checks", options: Sequence[str] = ()
    ) -> None:
        """`checks` is the attribute that names are looked up in."""
        self._checks = checks
        self._flake = manifest["flake"]
        self._outputs = manifest["outputs"]
        self._options = ["--extra-experimental-features", "nix-command flakes"]
        self._options += ["--print-build-logs", *manifest["nix_options"], *options]
        self._environment: dict[str, str] = {}
        if chosen_accelerator():
            # A check runs in a sandbox, so the flake must read the variable for it.
            self._options.append("--impure")
        if "tree" in manifest:
            self._build_from(manifest["tree"])
        if own := manifest.get("own_scenarios"):
            self.give(OWN_SCENARIOS, {name: self._copy(manifest["folders"][name]) for name in own})
        self._source: Path | None = None

    def kernel(self, variant: str) -> Path:
        return self._build(f"{self._outputs}.kernels.{variant}")

    def symbols(self, variant: str) -> Path:
        return self._build(f"{self._outputs}.symbols.{variant}") / "vmlinux"

    def source(self) -> Path:
        if VARIABLE in self._environment:
            return Path(json.loads(self._environment[VARIABLE])["path"])
        self._source = self._source or self._build(f"{self._outputs}.source")
        return self._source

    def series(self) -> list[Path]:
        """Return our patches, in the forms that fit the source."""
        return list(map(Path, self._build(f"{self._outputs}.series").read_text().split()))

    def give(self, variable: str, value: object) -> None:
        """Hand data to the flake, none of which is read as Nix code."""
        if "--impure" not in self._options:
            self._options.append("--impure")
        self._environment[variable] = self.encoded(value)

    @staticmethod
    def encoded(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    def workshop(self, kernel: str, product: str, asked: Mapping[str, str]) -> Path:
        """Build a product of pkgs/kernel/workshop."""
        return self._build(f"{self._outputs}.workshops.{kernel}.{product}", asked)

    def decode(self, check: str, text: str) -> str:
        """Add files and lines to any trace in the text, which is from that check's kernel."""
        if not (frames := traces.frames_in(text)):
            return text
        say("finding the files and lines of a trace")
        asked = {traces.VARIABLE: "".join(f"{frame}\n" for frame in frames)}
        try:
            table = self._build(f"{self._check(check)}.lines", asked)
        except NetproofError as error:
            say(f"the trace stays as the kernel gave it: {error}")
            return text
        return traces.annotate(text, table.read_text())

    def store_bytes(self, name: str, content: bytes) -> str:
        with tempfile.TemporaryDirectory(prefix="netproof-") as folder:
            Path(folder, name).write_bytes(content)
            return self.store(Path(folder, name))

    def store(self, path: Path) -> str:
        added = subprocess.run(
            ["nix-store", "--add", path], capture_output=True, text=True, check=False
        )
        if added.returncode != 0:
            raise NetproofError(f"Nix could not store {path.name}: {added.stderr}")
        return added.stdout.strip()

    def prefetch(self, url: str, name: str) -> tuple[Path, str]:
        """Return the file's path in the store, and its SRI hash."""
        fetched = self._run("store", "prefetch-file", "--json", "--name", name, url)
        if fetched.returncode != 0:
            raise NetproofError(f"Nix could not fetch {url}; its reason is above")
        found = json.loads(fetched.stdout)
        return Path(found["storePath"]), found["hash"]

    def log_of(self, name: str) -> str:
        return self._run("log", f"{self._flake}#{self._check(name)}").stdout

    def driver(self, scenario: str, kernel: str) -> Driver:
        check = f"{scenario}-{kernel}"
        folder = self._build(f"{self._check(check)}.driver")
        return Driver(folder / "bin/nixos-test-driver", partial(self.decode, check))

    def drivers(self, scenario: str, kernels: Mapping[str, str]) -> dict[str, Driver]:
        """Both are by side."""
        return {side: self.driver(scenario, kernel) for side, kernel in kernels.items()}

    def flake_check(self) -> bool:
        return self._run("flake", "check", "--keep-going", self._flake).returncode == 0

    def build_checks(self, names: Sequence[str]) -> bool:
        targets = [f"{self._flake}#{self._check(name)}" for name in names]
        return self._run("build", "--no-link", "--keep-going", *targets).returncode == 0

    def has_passed(self, name: str) -> bool:
        """A check has passed if its output is in the store."""
        output = self._run("eval", "--raw", f"{self._flake}#{self._check(name)}.outPath")
        if output.returncode != 0:
            return False
        query = ["nix-store", "--check-validity", output.stdout]
        return subprocess.run(query, capture_output=True, check=False).returncode == 0

    def _build_from(self, tree: Tree) -> None:
        say(f"copying Linux {tree.release} from {tree.path} to the Nix store")
        self._options.append("--impure")
        self._environment = {"NETPROOF_TREE": str(tree.path)}
        stored = self._run("eval", "--raw", "--expr", IMPORT_TREE)
        if stored.returncode != 0:
            raise NetproofError(f"Nix could not copy {tree.path}; its reason is above")
        given = {"path": stored.stdout, "version": tree.version, "release": tree.release}
        self.give(VARIABLE, given)

    def _copy(self, folder: str) -> str:
        with tempfile.TemporaryDirectory(prefix="netproof-") as scratch:
            litter = shutil.ignore_patterns(".git", "__pycache__", "results")
            return self.store(shutil.copytree(folder, Path(scratch, "scenario"), ignore=litter))

    def _check(self, name: str) -> str:
        return f"{self._outputs}.{self._checks}.{name}"

    def _build(self, attribute: str, asked: Mapping[str, str] | None = None) -> Path:
        """`asked` is given to the flake for this build alone."""
        target = [f"{self._flake}#{attribute}", *(["--impure"] if asked else [])]
        build = self._run("build", "--no-link", "--json", *target, asked=asked)
        if build.returncode != 0:
            raise NetproofError(f"Nix could not build {attribute}; its reason is above")
        outputs = json.loads(build.stdout)[0]["outputs"]
        return Path(outputs.get("out") or outputs["dev"])

    def _run(
        self, *arguments: str, asked: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        command = ["nix", *arguments, *self._options]
        environment = {**self._environment, **(asked or {})}
        try:
            with supervised(command, environment, merge_errors=False) as (process, output):
                text = output.read()
                return subprocess.CompletedProcess(command, process.wait(), text)
        except FileNotFoundError as error:
            raise NetproofError("nix is not on PATH") from error
