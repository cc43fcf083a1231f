"""What the core, the program or its libraries lack, and how to get it."""

from __future__ import annotations

import os

import gdb

from ..elf import DamagedElf, Elf
from ..errors import UnusableInput
from ..process import code, memory, session
from ..process.frames import Frame
from ..process.stack import Stack


def require_process() -> None:
    if not gdb.selected_inferior().threads():
        raise UnusableInput("There is no core or running program to look at.", "Use `core-file CORE` or `run` first.")
    if not gdb.selected_thread() or not gdb.selected_thread().is_stopped():
        raise UnusableInput("The program is running.", "Stop it first, with `interrupt`.")


def require_cpp(command: str) -> None:
    if code.is_go_program():
        raise UnusableInput(f"`closure {command}` does not read Go.", "Use `closure show`, `break`, `bt` or `explain`.")


def require_matching_program() -> None:
    """GDB accepts a rebuilt binary without a word, and every line and type would then be wrong."""
    core, path = memory.core(), session.program_path()
    if core and not path:
        raise UnusableInput("GDB has the core but not its program.", "Load it with `file PROGRAM`.")
    if core and os.path.isfile(path):
        core.require_program(Elf(path), path)


def _library_gap(frame: Frame) -> str | None:
    core, mapping = memory.core(), memory.mapping(frame.physical.lookup)
    if core is None or mapping is None or not mapping.path or mapping.path == core.program_path:
        return None
    name, loaded = os.path.basename(mapping.path), code.library_at(frame.physical.lookup)
    remedy = "Give the crashed machine's copy with --sysroot (in GDB, `set sysroot`)."
    if not code.section_at(frame.physical.lookup):
        return f"The library {name} is missing. {remedy}" if mapping.executable or ".so" in name else None
    first = next(item for item in core.mappings if item.path == mapping.path)
    try:
        ours, theirs = Elf(loaded).build_id, core.build_id_at(first.start)
    except (OSError, DamagedElf):
        return None
    return (
        f"The library {name} is mismatched: it is another build than the core's. {remedy}"
        if theirs and ours != theirs
        else None
    )


def truncation() -> str:
    core = memory.core()
    lost = core.lost_bytes if core else 0
    return f"The core is truncated: {lost:,} bytes are missing. Raise `ulimit -c` or free some disk space." * bool(lost)


def find_gaps(stack: Stack) -> tuple[list[str], bool]:
    """The gaps, and whether one of them hides what the crashing thread was doing."""
    gaps = list(dict.fromkeys(filter(None, (_library_gap(physical.frames[-1]) for physical in stack.physicals[:32]))))
    blind = bool(gaps)
    if cut := truncation():
        gaps.append(cut)
        blind = True
    users = [frame for frame in stack.frames if not frame.is_plumbing and code.is_code(frame.physical.lookup)]
    described = {code.library_at(frame.physical.lookup) for frame in stack.frames if frame.entry}
    if users and code.library_at(users[0].physical.lookup) not in described:
        where = os.path.basename(code.library_at(users[0].physical.lookup)) or "The program"
        gaps.append(f"{where} has no debug info. Build it with -g, or give its debug file with --debug-dir.")
        blind |= not any(frame.entry for frame in users)
    return gaps, blind
