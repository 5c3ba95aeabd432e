"""Writes a folder of results, and opens one of any format version."""

import itertools
import json
import math
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from netproof.errors import NetproofError
from netproof.report import page, plain
from netproof.report.former_names import rename_figures
from netproof.results import FORMAT_VERSION, RESULTS_FILE, RUN_FILE, Results, write_json


@contextmanager
def _writing_to(out_dir: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NetproofError(f"cannot write results to {out_dir}: {error.strerror}") from error


def _refusal(out_dir: Path) -> NetproofError:
    return NetproofError(f"{out_dir} already holds results; choose another folder with --out")


def folder_of_its_own(wish: Path) -> Path:
    """Make that folder, or one with a number after its name if another run was quicker."""
    with _writing_to(wish):
        wish.parent.mkdir(parents=True, exist_ok=True)
        numbers, folder = itertools.count(2), wish
        while True:
            try:
                folder.mkdir()
            except FileExistsError:
                folder = wish.with_name(f"{wish.name}-{next(numbers)}")
            else:
                return folder


def require_unused(out_dir: Path) -> None:
    with _writing_to(out_dir):
        out_dir.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out_dir).close()
    taken = [RESULTS_FILE, "report.txt", "report.html", f"*/{RUN_FILE}", f"*/*/{RUN_FILE}"]
    if any(any(out_dir.glob(pattern)) for pattern in taken):
        raise _refusal(out_dir)


def claim(results: Results, out_dir: Path) -> None:
    """Of two runs that were given the same folder, only one gets past this."""
    with _writing_to(out_dir):
        try:
            (out_dir / RESULTS_FILE).touch(exist_ok=False)
        except FileExistsError:
            raise _refusal(out_dir) from None
    save_figures(results, out_dir)


def save_figures(results: Results, out_dir: Path) -> None:
    with _writing_to(out_dir):
        write_json(out_dir / RESULTS_FILE, results)


def save(results: Results, out_dir: Path) -> None:
    save_figures(results, out_dir)
    with _writing_to(out_dir):
        (out_dir / "report.txt").write_text(plain.render(results))
        (out_dir / "report.html").write_text(page.render(results))


def keep_logs(run_dir: Path, out_dir: Path) -> Path:
    with _writing_to(out_dir):
        for file in filter(Path.is_file, run_dir.iterdir()):
            shutil.copy(file, out_dir)
    return out_dir


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


def load(path: Path) -> Results:
    file = path / RESULTS_FILE if path.is_dir() else path
    try:
        content = json.loads(file.read_bytes(), parse_float=_finite, parse_constant=_finite)
        if content["format_version"] == 1:
            _upgrade_from_1(content)
        if (version := content["format_version"]) != FORMAT_VERSION:
            raise NetproofError(f"{file} has format version {version}; update netproof to open it")
        rename_figures(content)
        # Whatever can be reported is whole.
        plain.render(content)
        page.render(content)
    except OSError as error:
        raise NetproofError(f"cannot read {file}: {error.strerror}") from error
    except (ArithmeticError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise NetproofError(f"{file} is not a netproof result: {error!r}") from error
    return cast("Results", content)


def _upgrade_from_1(content: dict[str, Any]) -> None:
    """Format 1 had one run for each kernel, and told the kernels apart by their release."""
    versions = [".".join(run["kernel"]["release"].split(".")[:2]) for run in content["runs"]]
    for run, version in zip(content["runs"], versions, strict=True):
        variant = run["kernel"]["variant"]
        side = variant if version == versions[0] else f"{variant} {version}"
        run |= {"side": side, "topology": {}, "curves": []}
    content |= {"format_version": 2, "compared": ["stock", "patched"]}
