"""libc++: std::function and packaged_task. Both point at a polymorphic holder, in their own buffer or on the heap."""

from __future__ import annotations

from ..dwarf.entry import Entry
from ..dwarf.types import size_of
from ..process import memory
from .layout import Contents, Fields, Layout, Placement, offset_in_holder, through_vtable

_BUFFER_BYTES = 32  # three pointers, rounded up to the largest alignment
_FUNCTION_SLOTS = (6, 2)  # two destructors, two __clone, destroy and destroy_deallocate come before operator()


def vtable_functions(vptr: int) -> tuple[int, ...]:
    return tuple(memory.number(vptr + 8 * slot) or 0 for slot in _FUNCTION_SLOTS)


def _read_function(fields: Fields) -> Contents:
    return through_vtable(fields.word("__f_"), *_FUNCTION_SLOTS)


def _read_task(fields: Fields) -> Contents:
    # Two destructors, __move_to, destroy and destroy_deallocate come before operator().
    return through_vtable(fields.word("__f_"), 5, 2)


def _place(functions: tuple[Entry, ...], target: Entry) -> Placement:
    size = (size_of(target) or 0) + 8
    sign = ">" if size > _BUFFER_BYTES else "<="
    return Placement(
        None, f"{size} {sign} {_BUFFER_BYTES} bytes with its vptr", offset=offset_in_holder(functions[0], target)
    )


LAYOUTS = (
    Layout(
        "std::function",
        ("std::function",),
        {"__buf_": "storage", "__f_": "pointer"},
        _read_function,
        ("__function::__func::operator()",),
        ("_Fp", "_FD"),
        _place,
    ),
    Layout(
        "std::packaged_task",
        ("std::packaged_task",),
        {"__buf_": "storage", "__f_": "pointer"},
        _read_task,
        ("__packaged_task_func::operator()",),
        ("_Fp", "_FD"),
        _place,
    ),
)
