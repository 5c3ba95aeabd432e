"""Tiny kernel images."""

import gzip
import struct


def pad(data):
    return data + bytes(-len(data) % 4)


def note(name, kind, value):
    return struct.pack("<III", len(name), len(value), kind) + pad(name) + pad(value)


def bzimage(notes, compress=gzip.compress, config=""):
    elf = bytearray(64)
    struct.pack_into("<Q", elf, 0x20, 64)
    struct.pack_into("<HH", elf, 0x36, 56, 1)
    elf += struct.pack("<IIQQQQQQ", 4, 0, 120, 0, 0, len(notes), 0, 0) + notes
    elf += b"IKCFG_ST" + gzip.compress(config.encode(), mtime=0)
    setup = bytearray(1024)
    setup[0x1F1], setup[0x202:0x206] = 1, b"HdrS"
    struct.pack_into("<I", setup, 0x248, 7)
    return bytes(setup) + b"startup" + compress(elf) + b"decompressor"
