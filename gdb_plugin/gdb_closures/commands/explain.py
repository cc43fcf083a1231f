"""`closure explain`."""

from __future__ import annotations

import gdb

from ..evidence.crash import explain
from ..evidence.gaps import program_path
from ..model import Report
from ..process import memory
from ..render import render
from .shared import only_flags, source_style


def current_report() -> Report:
    """Worked out afresh if possible, and otherwise the account that the core stores."""
    core = memory.core()
    if core and not program_path():
        from ..corefile.account import read_account

        if stored := read_account(core):
            return stored
    return explain()


def run(argument: str) -> None:
    flags = only_flags(argument, "--json", "--values")
    report, values = current_report(), "--values" in flags
    gdb.write(render(report, "json", values) if "--json" in flags else render(report, "text", values, source_style()))
