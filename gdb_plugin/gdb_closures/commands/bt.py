"""`closure bt`."""

from __future__ import annotations

from ..evidence.backtrace import backtrace
from ..evidence.gaps import require_process
from ..process import session
from ..render.views import backtrace_lines
from .shared import only_flags, print_view


def run(argument: str) -> None:
    flags = only_flags(argument, "--json")
    require_process()
    with session.selection_kept():
        lines = backtrace()
    print_view({"frames": lines}, lambda view, style: backtrace_lines(lines, style), flags)
