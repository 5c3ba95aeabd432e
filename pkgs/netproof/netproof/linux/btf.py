"""Finds struct members in BTF, the kernel's description of its own types."""

import struct
from typing import NamedTuple

_HEADER = struct.Struct("=HxxIIIII")
_TYPE = struct.Struct("=III")
_MAGIC = 0xEB9F
_STRUCT, _UNION = 4, 5
# typedef, volatile, const, restrict and type tag
_ALIASES = {8, 9, 10, 11, 18}
# By kind, the bytes that follow a type: once, and for each of its items.
_FIXED_BYTES = {1: 4, 3: 12, 14: 4, 17: 4}
_ITEM_BYTES = {_STRUCT: 12, _UNION: 12, 6: 8, 13: 8, 15: 12, 19: 12}
_LAST_KIND = 19
_MOST_NESTING = 8


class BtfError(Exception):
    pass


class _Type(NamedTuple):
    kind: int
    name: int
    target: int
    items_at: int
    items: int
    packs_bit_sizes: bool


class Btf:
    def __init__(self, data: bytes) -> None:
        if len(data) < _HEADER.size or _HEADER.unpack_from(data)[0] != _MAGIC:
            raise BtfError("it is not raw BTF")
        _, start, types_at, types_size, names_at, names_size = _HEADER.unpack_from(data)
        if start + max(types_at + types_size, names_at + names_size) > len(data):
            raise BtfError("it is cut short")
        self._names = data[start + names_at :][:names_size]
        self._data = data[start + types_at :][:types_size]
        self._types: dict[int, _Type] = {}
        at = 0
        while at + _TYPE.size <= types_size:
            name, info, target = _TYPE.unpack_from(self._data, at)
            kind, items = info >> 24 & 0x1F, info & 0xFFFF
            if kind > _LAST_KIND:
                raise BtfError(f"it has a type of the unknown kind {kind}")
            at += _TYPE.size
            self._types[len(self._types) + 1] = _Type(
                kind, name, target, at, items, info >> 31 == 1
            )
            at += _FIXED_BYTES.get(kind, 0) + _ITEM_BYTES.get(kind, 0) * items
        if at != types_size:
            raise BtfError("its last type is cut short")

    def bit_offset(self, struct_name: str, path: str) -> int:
        """Follow a path such as "ns.inum", through unnamed structs and unions too."""
        current = next(
            (
                each
                for each in self._types.values()
                if each.kind == _STRUCT and self._is_named(each.name, struct_name)
            ),
            None,
        )
        total = 0
        for name in path.split("."):
            found = self._member(current, name, _MOST_NESTING)
            if found is None:
                raise BtfError(f"it does not describe {path} in struct {struct_name}")
            total, current = total + found[0], found[1]
        return total

    def _is_named(self, name_at: int, name: str) -> bool:
        return self._names.startswith(name.encode() + b"\0", name_at)

    def _resolve(self, type_id: int) -> _Type | None:
        for _ in self._types:
            found = self._types.get(type_id)
            if found is None or found.kind not in _ALIASES:
                return found
            type_id = found.target
        return None

    def _member(
        self, owner: _Type | None, name: str, depth: int
    ) -> tuple[int, _Type | None] | None:
        if owner is None or owner.kind not in (_STRUCT, _UNION) or depth == 0:
            return None
        for item in range(owner.items):
            name_at, type_id, bits = _TYPE.unpack_from(
                self._data, owner.items_at + item * _TYPE.size
            )
            if owner.packs_bit_sizes:
                bits &= 0xFFFFFF
            if self._is_named(name_at, name):
                return bits, self._resolve(type_id)
            if name_at == 0 and (inner := self._member(self._resolve(type_id), name, depth - 1)):
                return bits + inner[0], inner[1]
        return None
