"""explain, annotate and run: each gets a report out of GDB and writes it."""

from __future__ import annotations

import os
import shutil
import signal
import sys
from argparse import Namespace
from typing import TYPE_CHECKING, TextIO

from ..errors import UnusableInput
from .debugger import Debugger, Options

if TYPE_CHECKING:
    from ..model import Report
    from ..render.style import Style
    from .inputs import Inputs

# The other imports are inside the functions, to run while GDB is starting.


def options_of(arguments: Namespace, values: bool | None = None) -> Options:
    for folder in filter(None, (arguments.sysroot, *arguments.debug_dir)):
        if not os.path.isdir(folder):
            raise UnusableInput(f"{folder} is not a directory.", "--sysroot and --debug-dir take directories.")
    wanted = getattr(arguments, "values", False) if values is None else values
    return Options(arguments.gdb, arguments.sysroot, tuple(arguments.debug_dir), arguments.timeout, wanted)


def report_for(inputs: Inputs, debugger: Debugger | UnusableInput) -> Report:
    """Worked out afresh where the program is at hand, and otherwise the stored account."""
    from ..codec import restore
    from ..model import Report

    if inputs.program and isinstance(debugger, Debugger):
        return restore(Report, debugger.examine("explain", inputs.program, inputs.core.path))
    from ..corefile.account import read_account
    from .inputs import missing_program

    if stored := read_account(inputs.core):
        return stored
    raise debugger if inputs.program and isinstance(debugger, UnusableInput) else missing_program(inputs.core)


def style_for(stream: TextIO) -> Style:
    from ..render.style import Style, colour_allowed

    return Style(colour_allowed(), shutil.get_terminal_size().columns) if stream.isatty() else Style()


def write_output(text: str, path: str | None, stream: TextIO) -> None:
    try:
        if path:
            with open(path, "w", encoding="utf-8") as file:
                file.write(text)
        else:
            stream.flush()
            stream.buffer.write(text.encode())
            stream.buffer.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    except OSError as error:
        raise UnusableInput(f"Cannot write {path or 'the output'}: {error.strerror}.", "Name another file with -o.") from None


def write_report(report: Report, arguments: Namespace, stream: TextIO) -> None:
    from ..render import render
    from ..render.style import PLAIN

    style = PLAIN if arguments.output else style_for(stream)
    write_output(render(report, arguments.format, arguments.values, style), arguments.output, stream)


class Case:
    """A core and its program, opened, with a GDB at the ready. A stored account needs no GDB."""

    def __init__(self, options: Options, paths: list[str]) -> None:
        import tempfile

        self._scratch = tempfile.TemporaryDirectory(prefix="closure-forensics-")
        self.debugger: Debugger | UnusableInput
        try:
            self.debugger = Debugger(options)
        except UnusableInput as error:
            self.debugger = error
        try:
            from .inputs import open_inputs

            self.inputs = open_inputs(paths, self._scratch.name, options.sysroot)
        except BaseException:
            self.__exit__()
            raise

    def __enter__(self) -> Case:
        return self

    def __exit__(self, *error: object) -> None:
        if isinstance(self.debugger, Debugger):
            self.debugger.close()
        self._scratch.cleanup()


def explain(arguments: Namespace) -> int:
    with Case(options_of(arguments), arguments.files) as case:
        from ..corefile.destination import refuse_to_overwrite
        from ..render import text  # noqa: F401

        refuse_to_overwrite(arguments.output or "", *arguments.files, case.inputs.program)
        write_report(report_for(case.inputs, case.debugger), arguments, sys.stdout)
    return 0


def annotate(arguments: Namespace) -> int:
    with Case(options_of(arguments, values=True), arguments.files) as case:
        from ..corefile.account import write_account
        from ..corefile.destination import destination_for
        from ..render.style import inert

        core = case.inputs.core
        if arguments.in_place and case.inputs.packed:
            raise UnusableInput(f"{core.shown_as} is compressed, so it cannot be annotated in place.", "Use -o FILE.")
        destination = destination_for(core.shown_as, case.inputs.program, arguments.output, arguments.in_place)
        report = report_for(case.inputs, case.debugger)
        write_account(core, report, destination, like=core.shown_as)
    write_output(f"Stored the account ({report.verdict.kind}) in {inert(destination)}\n", None, sys.stderr)
    return 0


def run_program(options: Options, command: list[str], core: str | None, trace: list[str] | None = None) -> tuple[Report | None, int]:
    from ..codec import restore
    from ..elf import DamagedElf, Elf
    from ..model import Report

    program = shutil.which(command[0])
    if program is None:
        hint = f"Write ./{command[0]} for a program in this folder." if "/" not in command[0] else "Check the path and its permissions."
        raise UnusableInput(f"{command[0]} was not found, or is not executable.", hint)
    try:
        is_go = ".go.buildinfo" in Elf(program).section_headers
    except (DamagedElf, OSError):
        raise UnusableInput(f"{command[0]} is not a compiled program.", "If it is a script, run the program that it starts.") from None
    # GDB starts the program through $SHELL and adds to its environment; the program should notice neither.
    restored = {name: os.environ.get(name) for name in ("SHELL", "LINES", "COLUMNS")}
    changed = {"SHELL": "/bin/sh"} | ({"GOTRACEBACK": "crash"} if is_go else {})
    with Debugger(options, [os.path.abspath(program), *command[1:]], changed) as debugger:
        previous = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the program
        try:
            job = {"action": "run", "environment": restored, "core": core and os.path.abspath(core), "trace": trace}
            result = debugger.ask(dict(job), None)
        finally:
            signal.signal(signal.SIGINT, previous)
    return result["report"] and restore(Report, result["report"]), result["status"]


def run(arguments: Namespace) -> int:
    from ..corefile.destination import refuse_to_overwrite

    command = arguments.command[arguments.command[:1] == ["--"] :]
    if not command:
        raise UnusableInput("There is no program to run.", "Usage: closure-forensics run -- PROGRAM [ARGS...]")
    for output in filter(None, (arguments.output, arguments.core)):
        refuse_to_overwrite(output, shutil.which(command[0]))
        if not os.access(os.path.dirname(os.path.abspath(output)), os.W_OK):
            raise UnusableInput(f"Cannot write {output}.", "Name a file in a folder that exists and is writable.")
    options = options_of(arguments)._replace(sysroot=None, debug_dirs=())
    report, status = run_program(options, command, arguments.core)
    if report:
        write_report(report, arguments, sys.stderr)
    return status
