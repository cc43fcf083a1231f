"""Named tuples to and from JSON values, checked against their annotations."""

from __future__ import annotations

import json
from functools import cache
from types import UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")

_annotations = cache(get_type_hints)


def plain(item: Any) -> Any:
    if hasattr(item, "_asdict"):
        item = item._asdict()
    if isinstance(item, dict):
        return {name: plain(value) for name, value in item.items()}
    return [plain(value) for value in item] if isinstance(item, tuple | list) else item


def to_json(item: Any) -> str:
    return json.dumps(plain(item), indent=2) + "\n"


def restore(kind: type[T], data: object) -> T:
    """Build a `kind` from JSON data. Raises ValueError if it does not fit; unknown fields are dropped."""
    return cast(T, _restore(kind, data))


def _restore(kind: Any, data: object) -> object:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return None if data is None else _restore(arguments[0], data)
    if origin is Literal and data in arguments:
        return data
    if origin is tuple and isinstance(data, list):
        return tuple(_restore(arguments[0], item) for item in data)
    if hasattr(kind, "_fields") and isinstance(data, dict):
        fields = {name: _restore(hint, data[name]) for name, hint in _annotations(kind).items() if name in data}
        if missing := set(kind._fields) - set(fields) - set(kind._field_defaults):
            raise ValueError(f"{kind.__name__} lacks {min(missing)}")
        return kind(**fields)
    if type(data) is kind:
        return data
    raise ValueError(f"a {type(data).__name__} stands where another value belongs")
