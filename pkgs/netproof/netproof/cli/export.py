"""`netproof export`: one area's patches, as a series for a mailing list."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from netproof.cli import flags
from netproof.errors import NetproofError
from netproof.export.cover_letter import cover_letter
from netproof.export.mails import read_patch
from netproof.program.manifest import Manifest, find_manifest, require_known
from netproof.program.processes import say

PURPOSE = "write an area's patches as a series with a cover letter"


def add_flags(command: ArgumentParser) -> None:
    add = command.add_argument
    add("area", metavar="AREA", help="such as link-up or bridge-fdb")
    flags.add_linux(command)
    add(
        "--out",
        type=Path,
        metavar="DIR",
        help="a new or empty folder (default: outgoing/AREA-VERSION)",
    )


def run(options: Namespace) -> int:
    manifest = find_manifest(options.linux)
    require_known("area", [options.area], list(manifest["exports"]))
    folder = options.out or Path("outgoing", f"{options.area}-{manifest['version']}")
    _write(_files_of(manifest, options.area), folder)
    say(f"the series is for Linux {manifest['export_release']}")
    return 0


def _files_of(manifest: Manifest, area: str) -> dict[str, bytes]:
    patches = {
        Path(each["name"]): read_patch(Path(each["file"]))
        for each in manifest["exports"][area]["patches"]
    }
    mails = {Path("cover-letter"): cover_letter(manifest, area, list(patches.values())), **patches}
    return {
        f"{number:04}-{path.name}.patch": mail.numbered(number, len(patches))
        for number, (path, mail) in enumerate(mails.items())
    }


def _write(files: dict[str, bytes], folder: Path) -> None:
    try:
        if folder.exists() and any(folder.iterdir()):
            raise NetproofError(f"{folder} is not empty; choose another folder with --out")
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            # Of two exports that were given the same folder, only one gets past the cover letter.
            with (folder / name).open("xb") as file:
                file.write(content)
    except OSError as error:
        raise NetproofError(f"cannot write the series to {folder}: {error.strerror}") from error
    print(*(folder / name for name in files), sep="\n")
