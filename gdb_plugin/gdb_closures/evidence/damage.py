"""Signs that the frames, the registers or the memory are not as the fault left them, so that they prove nothing."""

from __future__ import annotations

from collections.abc import Sequence

import gdb

from ..corefile.core import SI_KERNEL, Signal
from ..facts import Stop
from ..machine.trail import Touch
from ..process import code, memory
from ..process.frames import Frame, Physical
from ..process.stack import Stack

_CAUSE = "Something wrote over the stack, or the core is damaged. AddressSanitizer can find a stray write."


def contradicted_signal(stop: Stop, signal: Signal) -> str | None:
    """A jump faults on the instruction that it jumped to, and one to a non-canonical address never gets there."""
    if stop.kind != "jump" or signal.address is None:
        return None
    if signal.code != SI_KERNEL and signal.address == stop.address:
        return None
    return "The core's registers contradict its signal, so it is damaged. Get a whole copy of it."


def changed_since_read(stack: Stack, trail: Sequence[Touch]) -> str | None:
    depth = trail[0].depth if trail else 0
    if not stack.physicals[depth].has_all_registers or stack.tracer.replays(depth, trail):
        return None
    return "Memory that the fault was computed from has changed since it was read, as when another thread writes to it."


def disputed_argument(stack: Stack, frame: Frame, argument: int) -> str | None:
    if frame.inlined or not stack.is_disputed(stack.depth_of(frame), argument):
        return None
    return f"Frame #{frame.level} and its caller disagree on what it was given. {_CAUSE}"


def broken_stack(stack: Stack) -> str | None:
    last = None if code.is_go_program() else _last_before_a_break(stack)  # Go switches stacks
    return f"The frames break off after #{last.frames[-1].level}. {_CAUSE}" if last else None


def _last_before_a_break(stack: Stack) -> Physical | None:
    physicals = stack.physicals
    for count, physical in enumerate(physicals):
        if not physical.interrupted and not physical.is_signal_frame and not code.is_code(physical.lookup):
            mapping = memory.mapping(physical.lookup)
            if mapping and (mapping.executable or mapping.path):
                return None  # generated code or a missing library, which GDB cannot be expected to get through
            physicals = physicals[:count]
            break
    last = physicals[-1]
    reason = last.gdb_frame.unwind_stop_reason() if last.gdb_frame else gdb.FRAME_UNWIND_NO_REASON
    # GDB also stops for no fault of the stack's: at main, and at the user's `backtrace limit`.
    if physicals is stack.physicals and reason in (gdb.FRAME_UNWIND_NO_REASON, gdb.FRAME_UNWIND_OUTERMOST):
        return None
    if any(item.frames[-1].name == "main" for item in physicals):
        return None
    # A fiber begins in a few instructions that have no debug info, under the user's function.
    on_a_fiber = last.function is None and any(not item.frames[-1].is_plumbing for item in physicals[:-1])
    return None if on_a_fiber else last
