"""Which variable owns an address on a thread's stack.

A dead variable's slot is usually above the stack pointer again, inside a newer frame. So the question is
whether a variable in scope covers the address with the right type, not whether a frame does.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, pairwise

import gdb

from ..dwarf.constants import Tag
from ..dwarf.entry import Entry
from ..dwarf.file import instances
from ..dwarf.types import has_a_buffer, is_same_function, takes_pointers
from ..lifetime.place import Place
from ..process import code, memory, session, threads, types, values
from ..process.cache import per_stop
from ..process.frames import Frame, Physical, Variable, physical_frames
from .fit import Expected, Fit, path_to

_RED_ZONE = 128
_MAX_FRAMES = 2048
_MAX_SCOPES = 200
_ROOTS = ("main", "_start", "__libc_start_main")
_TOP_OF_STACK = 1 << 16  # a thread's descriptor and TLS lie above its first frame
_SMALLEST_STACK = 1 << 13


class _Walk:
    """A thread's frames, unwound only as far as has been asked."""

    def __init__(self) -> None:
        self._seen: list[Physical] = []
        self._rest = (physical for physical in islice(physical_frames(), _MAX_FRAMES) if physical.sp)

    def __iter__(self) -> Iterator[Physical]:
        yield from list(self._seen)
        for physical in self._rest:
            self._seen.append(physical)
            yield physical


@per_stop
def _walk(thread: gdb.InferiorThread) -> _Walk:
    return _Walk()


def place_on_stack(thread: gdb.InferiorThread, address: int, expected: Expected | None) -> Place:
    whose = "" if thread is gdb.selected_thread() else f" in thread {thread.num}"
    sp = threads.stack_pointer(thread)
    with threads.selected(thread), session.setting("backtrace past-main", "on"):  # main's frame needs an end
        if sp - (1 << 32) < address < sp - _RED_ZONE:
            if _is_on_a_fiber(thread):
                return Place("stack", "unknown", f"below the stack pointer{whose}, which is on a fiber's stack", False)
            return Place("stack", "dead", f"below the stack pointer{whose}, in a frame that has returned")
        callee = None
        for physical, caller in pairwise(_walk(thread)):
            if not physical.is_signal_frame and address < (caller.sp or 0):
                # Arguments passed in memory lie in the caller's part of the stack.
                frames = [*physical.frames, *(callee.frames if callee else ())]
                return _place_in(physical, frames, address, expected or Expected(None), whose)
            callee = physical
    return Place("stack", "unknown", f"on the stack{whose}, beyond the frames that were read", certain=False)


def _is_on_a_fiber(thread: gdb.InferiorThread) -> bool:
    """Whether the frames end far from the top of their mapping. Other stacks may then lie below them in it."""
    frames = list(_walk(thread))
    if (
        len(frames) < 2
        or len(frames) >= _MAX_FRAMES // 2
        or any(code.symbol_at(item.lookup) and item.frames[-1].name in _ROOTS for item in frames[-5:])
    ):
        return False
    mapping = memory.mapping(frames[-1].sp or 0)
    return (
        mapping is not None
        and code.is_code(frames[-1].lookup)
        and (thread.ptid[0] == thread.ptid[1] or mapping.end - (frames[-1].sp or 0) > _TOP_OF_STACK)
    )


def _may_be_a_fiber(variable: Variable, maker: Entry | None) -> bool:
    """A large buffer with a return address into the maker in it may be the stack on which that is suspended."""
    size = variable.value.type.sizeof
    data = memory.read(variable.address or 0, size // 8 * 8) if maker and _SMALLEST_STACK <= size <= 1 << 24 else None
    ranges = [span for copy in instances(maker) for span in code.ranges_of(copy)] if maker and data else []
    return any(start < word < end for word in set(memoryview(data or b"").cast("Q")) for start, end in ranges)


def _fit(variable: Variable, address: int, wanted: gdb.Type | None) -> tuple[bool, Fit | None]:
    """Whether the variable covers the address, and whether the wanted object can be there."""
    start, kind = variable.address, variable.value.type
    if start is None or not 0 <= address - start < kind.sizeof:
        return False, None
    if wanted is None or wanted.code == gdb.TYPE_CODE_VOID:
        return True, Fit("", True)
    return True, path_to(kind, address - start, wanted)


def _own_variables(frame: Frame) -> list[Variable]:
    """Without GCC's stand-ins for captures, which would vouch for the closure that they lie in."""
    captures = {field.name.removeprefix("__") for field in frame.closure.children(Tag.MEMBER)} if frame.closure else ()
    return [variable for variable in frame.variables if variable.name not in captures]


def _place_in(physical: Physical, frames: list[Frame], address: int, expected: Expected, whose: str) -> Place:
    makers = [item for item in frames if is_same_function(item.entry, expected.local_of)]
    foreign, newer = expected.local_of is not None and not makers, _is_newer(physical, expected, whose)
    covering: tuple[Frame, Variable, Fit | None] | None = None
    for frame in frames:
        for variable in _own_variables(frame):
            covers, fit = _fit(variable, address, expected.type)
            is_another = foreign and variable.name != expected.variable
            if fit and fit.exact and not newer and not is_another:
                return _in_live_variable(frame, variable, fit, expected, whose)
            if covers and (covering is None or fit):
                covering = frame, variable, fit

    owner = physical.frames[-1]
    ended = _ended_variable(physical, address, expected)
    if ended and not (covering and covering[1].name == ended):
        where = f"the slot of `{ended}` in {owner.title}{whose}, whose scope has ended"
        return Place("stack", "dead", where, expected.variable in (None, ended), ended, owner.level)
    if makers and not covering and all(item.name != expected.variable for frame in makers for item in frame.symbols()):
        return Place(
            "stack", "dead", f"in the frame of {makers[0].title}{whose}, where `{expected.variable}` is out of scope"
        )
    raw = covering is not None and covering[2] is not None
    # Raw bytes inside a class are how a wrapper keeps a copy.
    in_storage = covering and raw and not newer and types.bare(covering[1].value.type).code != gdb.TYPE_CODE_ARRAY
    if (
        expected.made_in
        and not in_storage
        and not owner.is_plumbing
        and not any(is_same_function(item.entry, expected.made_in) for item in frames)
    ):
        where = f"in the frame of {owner.title}{whose}, which has no such variable and did not make it"
        return Place("stack", "dead", where, newer or (bool(covering) and not raw), None, owner.level)
    certain = foreign or newer
    if covering:
        frame, variable, fit = covering
        where = f"in stack memory that now belongs to `{variable.name}` of {frame.title}{whose}"
        if fit is None or (certain and not _may_be_a_fiber(variable, expected.local_of)):
            any_bytes = expected.type is not None and values.is_character(expected.type)
            return Place("stack", "dead", where, certain or not any_bytes, None, frame.level)
        return Place(
            "stack",
            "unknown",
            f"in the raw bytes of `{variable.name}` of {frame.title}{whose}",
            False,
            None,
            frame.level,
        )
    if certain:
        return Place("stack", "dead", f"in stack memory that now belongs to {owner.title}{whose}", frame=owner.level)
    if name := _reference_to(physical, address):
        return Place("stack", "alive", f"in the temporary that `{name}` keeps alive{whose}", True, name, owner.level)
    return Place("stack", "unknown", f"in the frame of {owner.title}{whose}, where no variable is", certain=False)


def _in_live_variable(frame: Frame, variable: Variable, fit: Fit, expected: Expected, whose: str) -> Place:
    """Any pointer to a number fits a buffer of them, so that shows life only if the maker can have had the buffer."""
    maker, kind = expected.captured_in, types.bare(variable.value.type)
    is_buffer = kind.code == gdb.TYPE_CODE_ARRAY and types.bare(kind.target()).code not in types.RECORDS
    doubtful = is_buffer and maker is not None and not is_same_function(frame.entry, maker)
    if doubtful and maker and not takes_pointers(maker) and has_a_buffer(maker):
        where = f"in `{variable.name}` of {frame.title}{whose}, which was not passed to the function that captured it"
        return Place("stack", "dead", where, False, None, frame.level)
    where = f"in `{variable.name}`, a live variable of {frame.title}{whose}"
    certain = not fit.in_union and not doubtful
    return Place("stack", "alive", where, certain, variable.name + fit.path, frame.level, variable.address)


def _reference_to(physical: Physical, address: int) -> str | None:
    locals_ = (item for frame in physical.frames for item in _own_variables(frame) if item.symbol.is_variable)
    references = (item for item in locals_ if types.bare(item.value.type).code in types.REFERENCES)
    return next((item.name for item in references if types.pointer_in(item.value) == address), None)


def _is_newer(physical: Physical, expected: Expected, whose: str) -> bool:
    return not whose and expected.older_than is not None and (physical.sp or 0) <= expected.older_than


def _ended_variable(physical: Physical, address: int, expected: Expected) -> str | None:
    """A variable of this frame that fits, but whose block or inlined function is not in progress."""
    function, frame = physical.function, physical.frames[-1]
    if function is None or expected.type is None:
        return None
    lookup = physical.lookup - code.bias_of(function)
    scopes = [
        scope for scope in function.descendants(Tag.BLOCK, Tag.INLINED) if scope.ranges and not scope.covers(lookup)
    ]
    holders = [scope for scope in scopes if scope.children(Tag.VARIABLE)]
    for scope in holders[:_MAX_SCOPES]:
        for symbol in types.symbols_of(scope)[1]:
            value = frame.value_of(symbol) if symbol.is_variable and symbol.needs_frame else None
            fit = value is not None and _fit(Variable(symbol.name, symbol, value), address, expected.type)[1]
            if fit and fit.exact:
                return symbol.name
    return None
