"""Small crashing programs. Each begins with what it shows and the verdict that it should get.

    // expect: KIND [CAPTURE]   or `exit` for a program that does not crash
    // lambda: TEXT             the guilty lambda begins on the first later line that has this text
    // trace: KIND              what a live trace finds, where no crash shows it
    // scan: KIND               what a scan finds
    // flags: ...               for the compiler

Built with -DFIXED, one that has that macro is its own fixed twin. With -DPLUGIN, it is the library that it loads.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple


class Scenario(NamedTuple):
    name: str
    path: Path
    description: str
    kind: str | None  # None if it does not crash
    capture: str | None
    line: int | None
    flags: tuple[str, ...]
    headers: dict[str, str]
    has_twin: bool
    has_plugin: bool

    @property
    def verdict(self) -> tuple[str | None, int | None, str | None]:
        """The kind, line and capture that `explain` should give."""
        return self.kind, None if self.kind == "unrelated" else self.line, self.capture


def _read(path: Path) -> Scenario:
    text = path.read_text(encoding="utf-8")
    lines = text.splitlines()
    headers = dict(re.findall(r"^// (\w+): (.*)$", text, re.MULTILINE))
    kind, _, capture = headers["expect"].partition(" ")
    marked = (number for number, line in enumerate(lines, 1) if headers["lambda"] in line and not line.startswith("//"))
    return Scenario(
        path.stem.replace("_", "-"),
        path,
        lines[0].removeprefix("// "),
        None if kind == "exit" else kind,
        capture or None,
        next(marked) if "lambda" in headers else None,
        tuple(headers.get("flags", "").split()),
        headers,
        "FIXED" in text,
        "PLUGIN" in text,
    )


def all_scenarios() -> dict[str, Scenario]:
    paths = sorted(path for path in Path(__file__).parent.iterdir() if path.suffix in (".cpp", ".c", ".go"))
    return {scenario.name: scenario for scenario in map(_read, paths)}
