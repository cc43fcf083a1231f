"""Turns the search's candidates into live function objects, grouped by what they hold."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from functools import cached_property

import gdb

from .. import names
from ..callables import libcxx
from ..callables.decode import held_target
from ..callables.held import Held, held_by, layout_of_invoker, wrapper_type_of
from ..callables.layout import Layout
from ..callables.target import Target
from ..dwarf.types import qualified_name
from ..evidence import oracle
from ..evidence.fit import Expected
from ..process import code, memory
from . import search

_LIBCXX_POINTER = 32  # where __f_ is, from an inline holder


class Group:
    """The objects that share a manager and an invoker. Each is kept as the first argument of its invoker."""

    def __init__(self, layout: Layout, functions: tuple[int, ...]) -> None:
        self.layout = layout
        self.functions = functions
        self.held: Held = held_by(layout, functions)
        self.receivers = array("Q")

    @cached_property
    def wrapper_type(self) -> gdb.Type | None:
        return wrapper_type_of(self.functions[0])

    def target(self, receiver: int | None) -> Target:
        return held_target(self.held, receiver)

    def wrapper_address(self, receiver: int) -> int | None:
        """A libc++ holder on the heap does not say which wrapper points to it."""
        is_holder = self.layout.manager_offset is None
        return receiver if not is_holder or memory.number(receiver + _LIBCXX_POINTER) == receiver else None


def _group_for(first: int, second: int | None) -> Group | None:
    if second is None:
        contents = libcxx.vtable_functions(first)
        return Group(libcxx.LAYOUTS[0], contents)
    if not code.is_function_start(first) or not code.is_function_start(second):
        return None
    function, symbol = code.function_at(second), code.symbol_at(second)
    layout = layout_of_invoker(
        qualified_name(function) if function else names.function_name(symbol.name) if symbol else ""
    )
    return Group(layout, (second, first)) if layout and layout.manager_offset is not None else None


def _is_live(group: Group, receiver: int) -> bool:
    heap = oracle.heap()
    if heap.extent(receiver):
        if heap.is_free(receiver + (group.layout.manager_offset or 0)):
            return False
        if group.wrapper_address(receiver) is None and not heap.looks_like_chunk(receiver):
            return False
    else:
        # A stack is full of dead copies, so there a variable has to vouch for it.
        place = oracle.place_of(receiver, Expected(group.wrapper_type))
        if place.dead or (place.region == "stack" and place.life != "alive"):
            return False
        if place.region != "unknown" and group.wrapper_address(receiver) is None:
            return False
    if group.held.placement and group.held.placement.indirect:  # a dead wrapper's closure has been freed
        closure = memory.number(receiver) or 0
        return memory.is_mapped(closure) and not heap.is_free(closure)
    return True


def live_objects(progress: search.Progress) -> tuple[list[Group], list[int]]:
    """The groups, and the addresses of wrappers whose code has been unloaded."""
    groups: dict[tuple[int, int | None], Group | None] = {}
    heap = oracle.heap()
    orphans: list[int] = []
    for address, first, second in search.candidates(progress):
        if (first, second) not in groups:
            if len(groups) > 1_000_000:  # pairs that are no function object's
                groups = {key: group for key, group in groups.items() if group}
            groups[first, second] = _group_for(first, second) if code.section_at(first) else None
        if group := groups[first, second]:
            receiver = address - (group.layout.manager_offset or 0)
            if _is_live(group, receiver):
                group.receivers.append(receiver)
        elif second and any(
            low + 4096 <= first < high and low + 4096 <= second < high for low, high in heap.unloaded_libraries
        ):
            orphans += _orphan(address, first, second)
    return [group for group in groups.values() if group and group.receivers], orphans


def _orphan(address: int, first: int, second: int) -> Iterator[int]:
    """The loader's own freed records hold such pairs too, and so does dead stack."""
    place = oracle.place_of(address)
    is_held = place.life == "alive" and (place.region != "static" or not code.is_runtime(address))
    if is_held and first != second and abs(first - second) < 1 << 16 and not oracle.heap().in_loader_record(address):
        yield address - 16
