"""Compiles a small program with debug info, for the demo and for tests."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ..errors import UnusableInput
from ..scenarios import Scenario

_COMPILERS = {".c": ("gcc", "-g"), ".go": ("go", "build")}
_TIMEOUT = 600


def compile_program(source: Path, output: Path, compiler: Sequence[str] = (), flags: Sequence[str] = ()) -> Path:
    """`compiler` is a command with its options; by default g++ -g, gcc -g or go build, by the file's suffix."""
    command = [*(compiler or _COMPILERS.get(source.suffix, ("g++", "-g"))), "-o", os.path.abspath(output)]
    command += [*flags, source.name] if source.suffix == ".go" else [os.path.join(".", source.name), *flags]
    if shutil.which(command[0]) is None:
        raise UnusableInput(f"There is no `{command[0]}` to build {source.name} with.", "Install it, and try again.")
    done = subprocess.run(
        command, cwd=source.parent, capture_output=True, errors="replace", timeout=_TIMEOUT, check=False
    )
    if done.returncode:
        raise UnusableInput(f"{source.name} does not build:", done.stderr[-4000:])
    return output


def build_scenario(
    scenario: Scenario, folder: Path, compiler: Sequence[str] = (), flags: Sequence[str] = ()
) -> list[str]:
    """Copy a scenario into `folder` and build it there. Returns the command that runs it."""
    for path in (scenario.path, *scenario.path.parent.glob("*.h")):
        shutil.copyfile(path, folder / path.name)
    source, flags = folder / scenario.path.name, [*flags, *scenario.flags]
    command = [compile_program(source, folder / scenario.name, compiler, flags)]
    if scenario.has_plugin:
        command.append(
            compile_program(source, folder / "plugin.so", compiler, [*flags, "-DPLUGIN", "-shared", "-fPIC"])
        )
    return [os.path.abspath(path) for path in command]
