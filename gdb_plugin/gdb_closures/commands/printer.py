"""What `print` and IDEs show of a callable: a one-line summary with no values, and its captures as children."""

from __future__ import annotations

from collections.abc import Iterator

import gdb

from ..callables.decode import Decoded, decode
from ..dwarf.file import DWARF_ERRORS
from ..process import cache, session, types
from ..render.style import inert

Children = Iterator[tuple[str, object]]
_ERRORS = (*session.GDB_ERRORS, *DWARF_ERRORS)


def view(value: gdb.Value) -> tuple[str | None, Children]:
    cache.follow_inferior()
    try:
        decoded = decode(value)
        if decoded is None:  # only a nameless struct after all
            return None, ((field.name or "", value[field]) for field in types.fields_of(value.type))
        return inert(summary(decoded)), _children(decoded)
    except _ERRORS:
        return "unreadable callable", iter(())


def summary(decoded: Decoded) -> str:
    if decoded.target:
        return decoded.target.title
    title = decoded.layout.title if decoded.layout else "callable"
    return f"{decoded.state} {title}" + (f" ({decoded.why})" if decoded.state == "unknown" else "")


def _children(decoded: Decoded) -> Children:
    target = decoded.target
    try:
        if target and target.callee and target.callee.value is not None and target.callee.parts:
            yield "callee", target.callee.value
        for part in target.parts if target else ():
            # A reference to an object may lead back to this callable, and `print` would follow it for ever.
            kind = types.bare(part.value.type)
            if kind.code in types.REFERENCES and _may_lead_back(types.bare(kind.target())):
                yield f"&{part.name}", part.value.referenced_value().address
            else:
                yield part.name, part.value
    except _ERRORS:
        yield "captures", "<unreadable>"


def _may_lead_back(kind: gdb.Type) -> bool:
    return kind.code in types.RECORDS and not types.template_name(kind).endswith("basic_string")
