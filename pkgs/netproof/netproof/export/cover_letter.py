"""The mail that introduces a series."""

import textwrap
from pathlib import Path

from netproof.export.diffstat import diffstat
from netproof.export.mails import Mail, position
from netproof.program.manifest import Manifest

WIDTH = 72


def cover_letter(manifest: Manifest, area: str, patches: list[Mail]) -> Mail:
    export = manifest["exports"][area]
    title, _, introduction = Path(export["introduction"]).read_text().partition("\n\n")
    borrowed = sum(not each["name"].startswith(f"{area}/") for each in export["patches"])
    paragraphs = [
        introduction.strip(),
        textwrap.fill(_base(manifest["export_release"], borrowed), WIDTH),
        _contents(patches),
        diffstat(manifest["git"], [Path(each["file"]) for each in export["patches"]]),
    ]
    # It has the author and the date of a patch, so that each export gives the same bytes.
    return Mail(patches[-1].headers, title, "\n\n".join(paragraphs).encode())


def _base(release: str, borrowed: int) -> str:
    sentences = [f"The series is based on Linux {release}."]
    if borrowed:
        first = "The first patch is" if borrowed == 1 else f"The first {borrowed} patches are"
        sentences.append(f"{first} needed for the rest to apply and to be safe.")
    sentences.append("All figures are from Linux 6.12 under emulation, not from hardware.")
    return " ".join(sentences)


def _contents(patches: list[Mail]) -> str:
    lines = []
    for number, patch in enumerate(patches, 1):
        label = f"  [{position(number, len(patches))}] "
        lines += textwrap.wrap(
            patch.title, WIDTH, initial_indent=label, subsequent_indent=" " * len(label)
        )
    return "\n".join(lines)
