"""Finds the closures that are running, and recovers their addresses from optimised frames."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import gdb

from ..callables.decode import Decoded, decode_wrapper, is_wrapper
from ..callables.held import held_by_invoker
from ..callables.layout import Layout, Placement, field_table
from ..callables.target import BINDS, shape_of
from ..dwarf.constants import CLASSES
from ..dwarf.entry import Entry
from ..dwarf.types import is_library, qualified_name, returns_in_memory, size_of
from ..machine.trail import Touch, Use
from ..machine.values import How, Value
from ..process import code, types
from ..process.frames import Frame
from ..process.stack import Stack
from .captures import touching

_MAX_CLOSURES = 8
_ITSELF = Placement(None, "")


class Running:
    """A closure with a call in progress."""

    def __init__(self, stack: Stack, frame: Frame, entry: Entry) -> None:
        self.stack = stack
        self.frame = frame
        self.entry = entry
        self.depth = stack.depth_of(frame)
        self.size = size_of(entry) or 1

    @cached_property
    def _callers(self) -> list[Frame]:
        return [self.frame, *self.stack.outside(self.frame)]

    @cached_property
    def invoker(self) -> tuple[Frame, Layout, Placement] | None:
        """The frame of a wrapper's invoker for this very type."""
        for frame in self._callers:
            if frame.entry and frame.is_plumbing and (held := held_by_invoker(frame.entry)):
                return (frame, held[0], held[2]) if held[1] is self.entry else None
        return None

    def _first_argument(self, frame: Frame) -> tuple[int, Value] | None:
        """A physical function's first argument, unless the compiler has changed its parameters."""
        depth = self.stack.depth_of(frame)
        activation = self.stack.activation(depth)
        if frame.inlined or frame.entry is None or activation is None or "[clone" in frame.symbol.replace("[clone .cold]", ""):
            return None
        return depth, (activation.flow.entry["rsi" if returns_in_memory(frame.entry) else "rdi"], 0)

    @cached_property
    def _root(self) -> tuple[int, Value, Placement] | None:
        """The activation and the incoming value from which the code reaches the closure."""
        if (self.invoker is None or self.invoker[0] is not self.frame) and (own := self._first_argument(self.frame)):
            return *own, _ITSELF
        received = self.invoker and self._first_argument(self.invoker[0])
        return (*received, self.invoker[2]) if received and self.invoker else None

    def _symbolic_offset(self, touch: Touch) -> int | None:
        if self._root is None or touch.use is Use.OPERAND or touch.depth != self._root[0]:
            return None
        (node, offset), (_, root, placement) = touch.symbol, self._root
        reaches = node.how is How.LOAD and node.sources[0] == root if placement.indirect else node is root[0]
        return offset - placement.offset if reaches else None

    @cached_property
    def own_pointer(self) -> gdb.Value | None:
        variable = self.frame.variable("__closure") or self.frame.variable("this")
        fits = variable and types.same_shape(types.pointee(variable.value.type), self.entry)
        return variable.value if variable and fits else None

    @cached_property
    def type(self) -> gdb.Type | None:
        kinds = (types.pointee(symbol.type) for symbol in self.frame.symbols() if symbol.type)
        return next((kind for kind in kinds if types.same_shape(kind, self.entry)), None) or types.type_of(self.entry)

    def _addresses(self, trail: Sequence[Touch]) -> Iterator[int | None]:
        """From the most direct evidence to the least."""
        if self.own_pointer is not None:
            yield types.pointer_in(self.own_pointer)
        for touch in trail:
            if touch.address is not None and (offset := self._symbolic_offset(touch)) is not None:
                yield touch.address - offset
        if self._root and not self._root[2].indirect and (start := self.stack.tracer.evaluate(*self._root[:2])):
            yield start + self._root[2].offset
        for frame in self._callers[1:]:
            for variable in frame.variables if frame.is_plumbing or frame.physical is self.frame.physical else ():
                if types.same_shape(types.pointee(variable.value.type), self.entry):
                    is_pointer = types.bare(variable.value.type).code in types.POINTERS
                    yield types.pointer_in(variable.value) if is_pointer else variable.address
        held = self.wrapper and self.wrapper[1].target
        if held and held.entry is self.entry:
            yield held.address

    def address(self, trail: Sequence[Touch]) -> int | None:
        return next((address for address in self._addresses(trail) if address is not None), None)

    def touches(self, trail: Sequence[Touch], address: int | None, start: int, end: int) -> tuple[Touch, ...]:
        """Where `trail` touched these offsets of the closure."""
        inner = [touch for touch in trail if touch.depth <= (self._root[0] if self._root else self.depth)]
        concrete = touching(inner, address + start, address + end) if address is not None else ()
        offsets = ((touch, self._symbolic_offset(touch)) for touch in inner if touch not in concrete)
        return (*concrete, *(touch for touch, offset in offsets if offset is not None and start <= offset < end))

    @cached_property
    def wrapper(self) -> tuple[gdb.Value, Decoded] | None:
        if self.invoker is None:
            return None
        invoker, layout, _ = self.invoker
        for frame in self.stack.outside(invoker):
            kind = next((types.pointee(item.type) for item in frame.symbols() if item.name == "this" and item.type), None)
            if kind is not None and is_wrapper(kind):
                this = frame.variable("this")
                address = types.pointer_in(this.value) if this else None
                received = self._first_argument(invoker) if address is None and layout.storage_field else None
                if received and (storage := self.stack.tracer.evaluate(*received)):
                    address = storage - field_table(kind)[layout.storage_field or ""][0]
                value = types.at(address, kind) if address else None
                return None if value is None else (value, decode_wrapper(value))
        return None


def _closure_of(frame: Frame) -> Entry | None:
    if frame.closure or frame.entry is None or not frame.is_plumbing:
        return frame.closure
    owner = frame.entry.declaration.parent
    if owner and frame.entry.name.startswith("operator()") and qualified_name(owner) in BINDS:
        return owner
    held = held_by_invoker(frame.entry)
    if held and held[1].tag in CLASSES and (not is_library(held[1]) or shape_of(held[1]).kind == "bind"):
        return held[1]
    return None


def running_closures(stack: Stack) -> list[Running]:
    """Innermost first, with a recursive closure listed once for each of its two innermost calls."""
    found: list[Running] = []
    for frame in stack.frames:
        entry = _closure_of(frame) if code.is_code(frame.physical.lookup) else None
        if entry is None or (found and found[-1].entry is entry and frame in found[-1]._callers and not frame.closure):
            continue
        if sum(item.entry is entry for item in found) < 2:
            found.append(Running(stack, frame, entry))
        if len(found) == _MAX_CLOSURES:
            break
    return found
