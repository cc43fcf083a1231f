"""The thing that is finally called: a lambda, a function, a member, a bind or a functor."""

from __future__ import annotations

import re
from functools import cached_property
from typing import Literal, NamedTuple

import gdb

from .. import names
from ..dwarf.constants import REFERENCES, At, Tag
from ..dwarf.entry import Entry
from ..dwarf.types import (
    call_operators,
    capture_name,
    is_lambda,
    lambda_source,
    maker_of,
    members,
    offset_of,
    qualified_name,
    size_of,
    subobjects,
)
from ..process import code, memory, session, types
from ..process.cache import per_program
from ..source import Source

By = Literal["value", "reference"]
TargetKind = Literal["lambda", "function", "member", "bind", "functor"]

BINDS: tuple[str, ...] = (
    "std::_Bind",
    "std::_Bind_result",
    "std::_Bind_front",
    "std::_Binder",
    "std::__bind",
    "std::__bind_r",
)
BINDS += ("std::__bind_front_t", "boost::_bi::bind_t", "std::thread::_Invoker")
_BIND_TITLES = {"boost": "boost::bind", "thread": "std::thread", "front": "std::bind_front", "": "std::bind"}
_MEMBER_WRAPPERS = re.compile(r"std::_Mem_fn|std::__mem_fn|boost::_mfi::\w+")
_TUPLE_ELEMENT = re.compile(r"std::(?:_Head_base|(?:__1::)?__tuple_leaf)<(\d+)")


class Part(NamedTuple):
    """A capture, a bound argument or a functor's member."""

    name: str
    by: By
    offset: int
    size: int
    value: gdb.Value
    entry: Entry | None  # its type's, where GDB's type alone would not say which lambda it is
    typed: bool = True  # False where GDB has no type for it, and `value` is its bytes

    @property
    def type_name(self) -> str:
        if not self.typed:
            return self.entry.name if self.entry and self.entry.name else "unknown type"
        is_reference = types.bare(self.value.type).code in types.REFERENCES
        return types.display_name(types.bare(self.value.type).target() if is_reference else self.value.type)


class Shape(NamedTuple):
    """What is the same for every object of a type."""

    kind: TargetKind
    name: str
    source: Source | None


@per_program
def shape_of(entry: Entry) -> Shape:
    if entry.tag in (Tag.POINTER, Tag.SUBROUTINE_TYPE):
        return Shape("function", "", None)
    if is_lambda(entry):
        maker = maker_of(entry)
        inside = qualified_name(maker) if maker else ""
        return Shape("lambda", f"lambda in {inside}" if inside else "lambda", lambda_source(entry))
    written = next((item.source for item in call_operators(entry)), entry.source)
    return _shape_of_class(qualified_name(entry), entry.tag == Tag.MEMBER_POINTER, written)


def shape_of_type(kind: gdb.Type) -> Shape:
    if kind.code in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_FUNC, gdb.TYPE_CODE_METHOD):
        return Shape("function", "", None)
    is_member = kind.code in (gdb.TYPE_CODE_METHODPTR, gdb.TYPE_CODE_MEMBERPTR)
    return _shape_of_class(types.template_name(kind), is_member, None)


def _shape_of_class(name: str, is_member: bool, source: Source | None) -> Shape:
    if is_member or _MEMBER_WRAPPERS.fullmatch(name):
        return Shape("member", "", None)
    if name in BINDS:
        return Shape("bind", next(title for marker, title in _BIND_TITLES.items() if marker in name), None)
    return Shape("functor", name or "unnamed class", source)


def shape_of_symbol(symbol: str) -> Shape:
    """With no DWARF, a demangled type name still says which function a lambda is in."""
    name = names.function_name(symbol)
    if name.endswith("lambda"):
        return Shape("lambda", f"lambda in {name.removesuffix('::lambda')}", None)
    return Shape("function", "", None) if "(*)" in symbol else Shape("functor", name or "unknown code", None)


class Target:
    def __init__(
        self,
        shape: Shape,
        address: int | None,
        entry: Entry | None = None,
        value: gdb.Value | None = None,
        others: tuple[Entry, ...] = (),
        function: int | None = None,
    ) -> None:
        self.shape = shape
        self.kind = shape.kind
        self.address = address
        self.entry = entry
        self.others = others  # types that cannot be told from `entry`
        self._value = value
        self._function = function

    @cached_property
    def value(self) -> gdb.Value | None:
        if self._value is not None or self.address is None or self.entry is None:
            return self._value
        kind = types.type_of(self.entry)
        return None if kind is None else types.at(self.address, kind)

    @property
    def size(self) -> int | None:
        if self.entry:
            return size_of(self.entry) or 8
        return None if self._value is None else self._value.type.sizeof

    @cached_property
    def function(self) -> int | None:
        """The code that a function pointer or a non-virtual member pointer names."""
        if self._function is not None or self.kind not in ("function", "member") or self.address is None:
            return self._function
        return memory.number(self.address)

    @cached_property
    def callee(self) -> Target | None:
        """What a bind calls."""
        value = self.value if self.kind == "bind" else None
        if value is None:
            return None
        inner = _bound_function(value)
        inner = _bound_values(value)[0] if inner is None else inner
        return target_of(inner, self._lambda_at(inner))

    @cached_property
    def name(self) -> str:
        if self.callee:
            return f"{self.shape.name} of {self.callee.title}"
        if self.shape.name:
            return self.shape.name
        if self.function is not None and (entry := code.function_at(self.function)):
            return qualified_name(entry)
        if self.function is not None and (symbol := code.symbol_at(self.function)):
            return names.function_name(symbol.name).removesuffix("@plt")
        if self.kind == "member" and self.value is not None:
            inner = types.member(self.value, "_M_pmf", "_M_pm", "__f_", "f_")
            return session.text(lambda: str(self.value if inner is None else inner)).removeprefix("&")
        return "unknown code"

    @cached_property
    def source(self) -> Source | None:
        if self.callee:
            return self.callee.source
        entry = code.function_at(self.function) if self.function else None
        return entry.source if entry else self.shape.source

    @property
    def title(self) -> str:
        if self.others:
            places = " or ".join(str(shape_of(entry).source) for entry in (self.entry, *self.others) if entry)
            return f"one of {len(self.others) + 1} candidates: {self.kind} at {places}"
        if self.kind == "lambda" and self.source:
            return f"lambda at {self.source}"
        return f"{self.name} at {self.source}" if self.source and not self.callee else self.name

    def _lambda_at(self, part: gdb.Value) -> Entry | None:
        kind, address = types.bare(part.type), types.address_of(part)
        if kind.name or self.entry is None or self.address is None or address is None:
            return None
        inside = (entry for offset, entry in subobjects(self.entry) if offset == address - self.address)
        return next((entry for entry in inside if is_lambda(entry) and types.same_shape(kind, entry)), None)

    @cached_property
    def parts(self) -> list[Part]:
        if self.kind not in ("lambda", "bind", "functor") or self._unsure_of_parts():
            return []
        value = self.value
        if value is None:
            return self._declared_parts(self.entry) if self.entry and self.kind != "bind" else []
        if self.kind == "bind":
            return self._bound_parts(value)
        return [
            Part(name, by, offset, size, value[field if field.is_base_class or not field.name else field.name], entry)
            for name, by, offset, size, field, entry in _plan(self.entry, value.type)
        ]

    def _unsure_of_parts(self) -> bool:
        """Folded candidates may name or type the same bytes differently."""
        layouts = (
            [(item.name, item.bare_type) for item in members(entry)] for entry in (self.entry, *self.others) if entry
        )
        return bool(self.others) and len(set(map(tuple, layouts))) > 1

    def _declared_parts(self, entry: Entry) -> list[Part]:
        """From DWARF alone, for an optimised closure of whose type no variable is left."""
        parts = []
        for member in members(entry):
            declared, offset = member.bare_type, offset_of(member)
            size = (size_of(declared) if declared else None) or 1
            kind = types.type_of(declared) if declared else None
            stored = gdb.lookup_type("unsigned char").array(size - 1) if kind is None else kind
            value = types.at(self.address + offset, stored) if self.address else types.absent(stored)
            by: By = "reference" if declared and declared.tag in REFERENCES else "value"
            name = _source_name(entry, member.name, declared is not None and declared.tag == Tag.POINTER)
            parts.append(Part(name, by, offset, size, value, member.type, kind is not None))
        return parts

    def _bound_parts(self, value: gdb.Value) -> list[Part]:
        arguments = _bound_values(value)
        if _bound_function(value) is None:
            arguments = arguments[1:]
        labels = self.callee.parameter_names() if self.callee else []
        parts = []
        for index, argument in enumerate(arguments):
            name = types.template_name(argument.type)
            if not name.endswith(("_Placeholder", "__ph", "boost::arg")):
                label = labels[index] if index < len(labels) and labels[index] else f"argument {index + 1}"
                offset = (types.address_of(argument) or 0) - (self.address or 0)
                by: By = "reference" if name.endswith("reference_wrapper") else "value"
                parts.append(Part(label, by, offset, argument.type.sizeof, argument, self._lambda_at(argument)))
        return parts

    def parameter_names(self) -> list[str]:
        function = code.function_at(self.function) if self.function else None
        if function is None:
            function = next(iter(call_operators(self.entry)), None) if self.entry and self.kind == "lambda" else None
        parameters = function.children(Tag.PARAMETER) if function else []
        named = [item.name for item in parameters if not item.number(At.ARTIFICIAL)]
        return ["this", *named] if self.kind == "member" else named


_PartPlan = tuple[str, By, int, int, gdb.Field, Entry | None]


@per_program
def _plans() -> dict[Entry, list[_PartPlan]]:
    return {}


def _plan(entry: Entry | None, kind: gdb.Type) -> list[_PartPlan]:
    if entry in _plans() and entry:
        return _plans()[entry]
    entries = {member.name: member.type for member in members(entry)} if entry else {}
    plan: list[_PartPlan] = []
    for field in types.fields_of(kind):
        if field.type is None or (field.artificial and (field.name or "").startswith("_vptr")):
            continue
        name, code_ = field.name or "", types.bare(field.type).code
        inner = entries.get(name)
        name = _source_name(entry, name, code_ == gdb.TYPE_CODE_PTR)
        by_reference = code_ in types.REFERENCES
        size = 8 if by_reference else field.type.sizeof
        plan.append((name, "reference" if by_reference else "value", (field.bitpos or 0) // 8, size, field, inner))
    if entry:
        _plans()[entry] = plan
    return plan


def _source_name(owner: Entry | None, field: str, is_pointer: bool) -> str:
    name = capture_name(owner, field) if owner and is_lambda(owner) else field
    return "*this" if name == "this" and not is_pointer else name


def _bound_function(bind: gdb.Value) -> gdb.Value | None:
    """None where it is the first element of the tuple of arguments."""
    for _, path in types.nested_fields(bind.type):
        if path[-1].name in ("_M_f", "_M_fd", "__f_", "f_") and all(step.is_base_class for step in path[:-1]):
            return types.follow(bind, path)
    return None


def _bound_values(bind: gdb.Value) -> list[gdb.Value]:
    """The elements of a bind's tuple of arguments, in order."""
    holder = types.member(bind, "_M_bound_args", "__bound_args_", "l_", "_M_t")
    found: dict[int, gdb.Value] = {}
    for _, path in types.nested_fields(holder.type) if holder is not None else ():
        field = path[-1]
        if holder is None or not all(step.is_base_class for step in path[:-1] if step.name != "__base_"):
            continue
        if field.type is not None and (element := _TUPLE_ELEMENT.match(types.bare(field.type).name or "")):
            inner = types.fields_of(field.type)
            found[int(element[1])] = types.follow(holder, (*path, *inner[:1]))
        elif numbered := re.fullmatch(r"a(\d)_", field.name or ""):
            boxed = types.follow(holder, path)
            unboxed = types.member(boxed, "t_")
            found[int(numbered[1]) - 1] = boxed if unboxed is None else unboxed
    return [found[index] for index in sorted(found)]


def target_of(value: gdb.Value, entry: Entry | None, others: tuple[Entry, ...] = ()) -> Target:
    kind = types.bare(value.type)
    shape = shape_of(entry) if entry else shape_of_type(kind)
    if kind.code in (gdb.TYPE_CODE_FUNC, gdb.TYPE_CODE_METHOD):
        return Target(shape, None, function=types.address_of(value))
    function = types.pointer_in(value) if kind.code == gdb.TYPE_CODE_PTR else None
    return Target(shape, types.address_of(value), entry, value, others, function)
