"""Writes a folder of results, and opens one of any format version."""

import json
import tempfile
from pathlib import Path
from typing import Any, cast

from netproof.errors import NetproofError
from netproof.report import page, plain
from netproof.results import FORMAT_VERSION, RESULTS_FILE, RUN_FILE, Results, write_json


def require_unused(out_dir: Path) -> None:
    try:
        out_dir.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out_dir).close()
    except OSError as error:
        raise NetproofError(f"cannot write results to {out_dir}: {error.strerror}") from error
    taken = [RESULTS_FILE, "report.txt", "report.html", f"*/{RUN_FILE}", f"*/*/{RUN_FILE}"]
    if any(any(out_dir.glob(pattern)) for pattern in taken):
        raise NetproofError(f"{out_dir} already holds results; choose another folder with --out")


def save(results: Results, out_dir: Path) -> str:
    """Return the text report."""
    write_json(out_dir / RESULTS_FILE, results)
    text = plain.render(results)
    (out_dir / "report.txt").write_text(text)
    (out_dir / "report.html").write_text(page.render(results))
    return text


def load(path: Path) -> Results:
    file = path / RESULTS_FILE if path.is_dir() else path
    try:
        content = json.loads(file.read_bytes())
        if content["format_version"] == 1:
            _upgrade_from_1(content)
        if (version := content["format_version"]) != FORMAT_VERSION:
            raise NetproofError(f"{file} has format version {version}; update netproof to open it")
        # Whatever can be reported is whole.
        plain.render(content)
    except OSError as error:
        raise NetproofError(f"cannot read {file}: {error.strerror}") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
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
