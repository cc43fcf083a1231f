"""The bytes of a class or a closure: fields, padding, bases and the vtable."""

from __future__ import annotations

from collections.abc import Iterator

import gdb

from .. import names
from ..process import code, memory, session, types
from ..views import ByteMap, Field, VtableEntry
from .decode import Decoded
from .target import Target

_MAX_VTABLE_ENTRIES = 1024


def _padding(size: int, fields: list[Field]) -> tuple[Field, ...]:
    gaps, end = [], 0
    for field in sorted(fields, key=lambda item: item.offset):
        if field.offset > end:
            gaps.append(Field("(padding)", end, field.offset - end, note=f"to align `{field.name}`"))
        end = max(end, field.offset + field.size)
    if end < size:
        why = "to round the size up to the alignment" if fields else "no data, but every object needs an address"
        gaps.append(Field("(padding)", end, size - end, note=why))
    return tuple(gaps)


def of_closure(target: Target) -> ByteMap:
    fields = [Field(part.name, part.offset, part.size, part.type_name, f"by {part.by}") for part in target.parts]
    return ByteMap(target.title, target.size or 0, tuple(fields), _padding(target.size or 0, fields))


def _symbol_address(prefix: str, kind: gdb.Type) -> int | None:
    try:
        return int(gdb.parse_and_eval(f"&'{prefix} for {kind.name}'")) if kind.name and "'" not in kind.name else None
    except gdb.error:
        return None


class _Walker:
    def __init__(self, sample: gdb.Value | None) -> None:
        self.sample = sample
        self.fields: list[Field] = []
        self.bases: list[Field] = []

    def _virtual_offset(self, base: gdb.Type) -> int | None:
        """Only the vtable knows where a virtual base is, so GDB needs something that starts with the vptr."""
        try:
            if self.sample is None or self.sample.address is None:
                return None
            offset = int(self.sample.address.cast(base.pointer())) - int(self.sample.address)
        except session.GDB_ERRORS:
            return None
        return offset if 0 <= offset < self.sample.type.sizeof else None

    def walk(self, kind: gdb.Type, start: int, owner: str = "") -> None:
        for field in types.fields_of(kind):
            inner = field.type
            if inner is None:
                continue
            is_virtual = types.is_virtual_base(field)
            offset = self._virtual_offset(inner) if is_virtual else start + (field.bitpos or 0) // 8
            spelled = types.display_name(inner)
            if offset is None or (is_virtual and any(base.type == spelled for base in self.bases)):
                continue
            if field.is_base_class:
                self.bases.append(Field("(virtual base)" if is_virtual else "(base)", offset, inner.sizeof, spelled))
                self.walk(inner, offset, f"in {spelled}")
            elif (field.name or "").startswith("_vptr"):
                self.fields.append(Field("vptr", offset, 8, "", owner))
            elif field.bitsize:
                first = (field.bitpos or 0) % 8
                bits = f"bits {first} to {first + field.bitsize - 1} {owner}"
                self.fields.append(Field(field.name or "", offset, (first + field.bitsize + 7) // 8, spelled, bits))
            else:
                size = 8 if types.bare(inner).code in types.REFERENCES else inner.sizeof
                self.fields.append(Field(field.name or "(unnamed)", offset, size, spelled, owner))


def of_type(kind: gdb.Type, value: gdb.Value | None, decoded: Decoded | None) -> ByteMap:
    kind = types.bare(kind)
    # With no object at hand, the VTT will do: its first word is the class's vptr.
    table = _symbol_address("VTT", kind) if value is None else None
    walker = _Walker(types.at(table, kind) if table else value)
    if kind.code in types.RECORDS:
        walker.walk(kind, 0)
    else:
        walker.fields.append(Field("(value)", 0, kind.sizeof, types.display_name(kind)))
    fields = sorted(walker.fields, key=lambda field: field.offset)
    target = decoded.target if decoded else None
    return ByteMap(
        types.display_name(kind),
        kind.sizeof,
        tuple(fields),
        _padding(kind.sizeof, fields),
        tuple(walker.bases),
        _vtable(kind, value) if any(field.name == "vptr" for field in fields) else None,
        of_closure(target) if target and target.kind in ("lambda", "functor", "bind") else None,
    )


def _vtable(kind: gdb.Type, value: gdb.Value | None) -> tuple[VtableEntry, ...] | None:
    address = None if value is None else types.address_of(value)
    vptr = memory.number(address) if address else None
    symbol = code.symbol_at(vptr - 1) if vptr else None
    start = (
        vptr - 1 - symbol.offset if vptr and symbol and "vtable for" in symbol.name else _symbol_address("vtable", kind)
    )
    if start is None:
        return None
    words = list(_words_of_symbol(start))
    named = [code.symbol_at(word) for word in words]
    infos = [index for index, item in enumerate(named) if item and item.name.startswith("typeinfo")]
    first_code = next((index for index, word in enumerate(words) if code.is_code(word)), 2)
    point = infos[0] + 1 if infos else first_code
    infos = infos or [point - 1]
    entries = []
    for index, (word, item) in enumerate(zip(words, named, strict=True)):
        signed = word - (1 << 64) * (word >> 63)
        if index in infos:
            holds = f"type info ({item.name})" if item else "type info (none)"
        elif index + 1 in infos:
            holds = f"offset to top ({signed})"
        elif item:
            holds = names.type_name(item.name)
            if "~" in holds:  # the Itanium ABI gives each virtual destructor two slots, in this order
                holds += " (deleting)" if entries and entries[-1].holds.endswith("(complete)") else " (complete)"
        else:
            holds = f"virtual base or call offset ({signed})" if abs(signed) < 1 << 20 else f"{word:#x}"
        entries.append(VtableEntry(8 * (index - point), holds))
    return tuple(entries)


def _words_of_symbol(start: int) -> Iterator[int]:
    for offset in range(0, 8 * _MAX_VTABLE_ENTRIES, 8):
        symbol, word = code.symbol_at(start + offset), memory.number(start + offset)
        if symbol is None or symbol.offset != offset or word is None:
            return
        yield word
