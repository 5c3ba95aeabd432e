"""The GNU build ID, which tells apart kernels of the same release and config."""

import struct
import zlib

from netproof.errors import NetproofError

NT_GNU_BUILD_ID = 3
PT_NOTE = 4
NOTE_HEADER = struct.Struct("<III")


def _padded(size: int) -> int:
    return (size + 3) & ~3


def from_notes(notes: bytes) -> str:
    """Read the ID from ELF notes, such as /sys/kernel/notes."""
    offset = 0
    while offset + NOTE_HEADER.size <= len(notes):
        name_size, value_size, kind = NOTE_HEADER.unpack_from(notes, offset)
        name = offset + NOTE_HEADER.size
        value = name + _padded(name_size)
        if kind == NT_GNU_BUILD_ID and notes[name : name + name_size] == b"GNU\0":
            return notes[value : value + value_size].hex()
        offset = value + _padded(value_size)
    raise NetproofError("the kernel has no build ID")


def unpack(image: bytes) -> bytes:
    # The offsets are those of the x86 boot protocol's setup header.
    if image[0x202:0x206] != b"HdrS":
        raise NetproofError("the kernel image is not a bzImage")
    (payload_offset,) = struct.unpack_from("<I", image, 0x248)
    payload = image[(image[0x1F1] + 1) * 512 + payload_offset :]
    try:
        return zlib.decompressobj(wbits=31).decompress(payload)
    except zlib.error as error:
        raise NetproofError("the kernel image needs CONFIG_KERNEL_GZIP=y") from error


def from_image(image: bytes) -> str:
    elf = unpack(image)
    (table,) = struct.unpack_from("<Q", elf, 0x20)
    entry_size, entries = struct.unpack_from("<HH", elf, 0x36)
    notes = b""
    for entry in range(entries):
        kind, start, size = struct.unpack_from("<I4xQ16xQ", elf, table + entry * entry_size)
        if kind == PT_NOTE:
            notes += elf[start : start + size]
    return from_notes(notes)
