"""The launcher's other half: takes jobs inside a GDB that the launcher owns, and answers with JSON.

GDB's working directory is a private folder in which the launcher has linked each input under a plain name,
so no path of the user's is ever part of a command.
"""

from __future__ import annotations

import json
import os
import traceback
from typing import Any

import gdb

from ..codec import plain
from ..errors import DEBUG, UnusableInput, internal_error
from ..evidence.crash import explain
from ..process import cache, code, session

Job = dict[str, Any]


def _load_libraries() -> None:
    """The runtime's debug files take longer to read than all else, and a diagnosis never uses them."""
    with gdb.with_parameter("debug-file-directory", "/nonexistent"), gdb.with_parameter("debuginfod enabled", "off"):
        session.output_of("sharedlibrary " + r"\|".join(code.RUNTIME_LIBRARIES))
    session.output_of("sharedlibrary")


def _open(job: Job) -> None:
    try:
        gdb.execute("core-file", to_string=True)
        for command in job["setup"]:
            session.output_of(command)
        _load_libraries()
    except gdb.error as error:
        raise UnusableInput(f"GDB cannot open the core, which is truncated or damaged: {error}", "Get a whole copy of it.") from None
    cache.forget_everything()


def _perform(job: Job) -> object:
    if job["action"] == "run":
        from .runner import run_program

        return run_program(job)
    _open(job)
    return explain()


def serve(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)
    with open(descriptor, "rb", closefd=False) as jobs, open(descriptor, "wb", closefd=False) as answers:
        answers.write(b"{}\n")
        answers.flush()
        for line in jobs:
            try:
                answer = {"result": plain(_perform(json.loads(line)))}
            except UnusableInput as error:
                answer = {"error": error.args}
            except Exception as error:
                answer = {"error": (traceback.format_exc(), "") if DEBUG else internal_error(error).args}
            answers.write(json.dumps(answer).encode() + b"\n")
            answers.flush()
