"""The config that CONFIG_IKCONFIG puts into a kernel image."""

import re
import zlib

from netproof.linux import build_id

_EMBEDDED = b"IKCFG_ST\x1f\x8b"


def parse(config: str) -> dict[str, str]:
    return dict(re.findall(r"^(CONFIG_\w+)=(\S+)", config, re.MULTILINE))


def extract(image: bytes) -> str | None:
    elf = build_id.unpack(image)
    if (start := elf.find(_EMBEDDED)) < 0:
        return None
    return zlib.decompressobj(wbits=31).decompress(elf[start + len(_EMBEDDED) - 2 :]).decode()
