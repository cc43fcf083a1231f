"""Runs a program under the launcher's GDB until it ends or is about to die."""

from __future__ import annotations

import re
import signal
from typing import Any

import gdb

from ..errors import UnusableInput
from ..evidence.stop import FATAL, live_signal
from ..process import session
from .explain import current_report

_DUMPS_CORE = FATAL | {signal.SIGTRAP, signal.SIGQUIT, signal.SIGSYS, signal.SIGXCPU, signal.SIGXFSZ}


def _has_handler(number: int) -> bool:
    with open(f"/proc/{gdb.selected_inferior().pid}/status") as status:
        masks = re.findall(r"^Sig(?:Cgt|Ign):\s*(\w+)", status.read(), re.MULTILINE)
    return any(int(mask, 16) >> (number - 1) & 1 for mask in masks)


def _prepare(environment: dict[str, str | None]) -> None:
    session.output_of("handle all nostop noprint pass")
    session.output_of("handle SIGINT nostop noprint pass")
    session.output_of(f"handle {' '.join(item.name for item in _DUMPS_CORE - {signal.SIGTRAP})} stop")
    gdb.execute("set disable-randomization off")  # the program should behave as it does by itself
    for name, value in environment.items():
        # `set environment` takes the rest of its line as it is.
        gdb.execute(
            f"unset environment {name}" if value is None else f"set environment {name}={value.partition(chr(10))[0]}"
        )


def run_program(job: dict[str, Any]) -> dict[str, object]:
    """The report, if there is one, and the program's exit status as a shell would give it."""
    _prepare(job["environment"])
    trace = None
    if job["trace"] is not None:
        from ..tracing.sites import Filter
        from ..tracing.trace import Trace

        trace = Trace(Filter(**job["trace"]), False, lambda event: None, lambda report: None)
    try:
        session.output_of("run")
    except gdb.error as error:
        raise UnusableInput(
            f"GDB cannot start the program: {error}", "Check that it runs, and that ptrace is allowed."
        ) from None
    while gdb.selected_inferior().pid:
        number = live_signal().number
        if number in _DUMPS_CORE and not _has_handler(number):
            break
        session.output_of("signal SIGTRAP" if number == signal.SIGTRAP else "continue")
    if not gdb.selected_inferior().pid:
        killed, status = gdb.convenience_variable("_exitsignal"), gdb.convenience_variable("_exitcode")
        result: dict[str, object] = {"status": 128 + int(killed) if killed is not None else int(status or 0)}
        if trace and trace.findings:
            return {"report": trace.first_finding(), "status": 1}
        return result | {"timeline": trace.timeline()} if trace else result
    report = current_report()
    if job["core"]:
        from .annotate import dump_core

        dump_core(report, job["core"])
    gdb.execute("kill")
    return {"report": report, "status": 1}
