"""`make matrix`: runs the scenarios on each toolchain, and prints the table in docs/toolchains.md.

Toolchains that the system lacks come from conda-forge, with micromamba, into .toolchains/.
Give words to run only the rows whose titles have one: make matrix ONLY="Clang AArch64".
"""

from __future__ import annotations

import json
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from gdb_closures.scenarios import Scenario, all_scenarios

from gdb_closures.cli.build import build_scenario
from gdb_closures.errors import UnusableInput
from gdb_closures.testing import Lab

TOOLCHAINS = Path(__file__).resolve().parent.parent / ".toolchains"
LAUNCHER = str(Path(sys.executable).with_name("closure-forensics"))
CONDA_GXX = "x86_64-conda-linux-gnu-g++"
ARM_ROOT = "/usr/aarch64-linux-gnu"
GRADES = ("right", "undetermined", "wrong, at `possible`", "wrong", "not run")


class Row(NamedTuple):
    title: str
    compiler: tuple[str, ...] = ("g++", "-g")
    package: str | None = None  # from conda-forge; its programs come first on PATH
    gdb: str = "gdb"


ROWS = [
    *(Row(f"GCC 12 {level}", ("g++", "-g", level)) for level in ("-O0", "-O2")),
    *(Row(f"Clang 19 {level}", ("clang++-19", "-g", level)) for level in ("-O0", "-O2")),
    *(Row(f"Clang 19, libc++ {level}", ("clang++-19", "-stdlib=libc++", "-g", level)) for level in ("-O0", "-O2")),
    *(Row(f"GCC 9.4 {level}", (CONDA_GXX, "-g", level, "-std=c++17"), "gxx_linux-64=9.4") for level in ("-O0", "-O2")),
    *(Row(f"newest GCC {level}", (CONDA_GXX, "-g", level), "gxx_linux-64") for level in ("-O0", "-O2")),
    Row("GDB 12", package="gdb=12"),
    Row("newest GDB", package="gdb"),
    Row("Go 1.19", ("go", "build")),
    Row("newest Go", ("go", "build"), "go-nocgo"),
    Row("AArch64, GCC 12 -O0", ("aarch64-linux-gnu-g++", "-g", "-no-pie"), gdb="gdb-multiarch"),
]


def installed(package: str) -> Path:
    prefix = TOOLCHAINS / package.replace("=", "-")
    if not (prefix / "bin").exists():
        if shutil.which("micromamba") is None:
            raise SystemExit("The matrix needs micromamba on PATH.")
        print(f"Installing {package} from conda-forge", file=sys.stderr)
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", package], stdout=sys.stderr, check=True
        )
    return prefix / "bin"


def crash(row: Row, command: list[str], folder: Path) -> Path | None:
    if row.gdb == "gdb":
        subprocess.run([LAUNCHER, "run", "--core", folder / "core", "--", *command], capture_output=True, check=False)
        return next(folder.glob("core"), None)
    resource.setrlimit(resource.RLIMIT_CORE, (resource.RLIM_INFINITY,) * 2)
    subprocess.run(["qemu-aarch64", "-L", ARM_ROOT, *command], cwd=folder, capture_output=True, check=False)
    return next(folder.glob("qemu_*.core"), None)


def grade(row: Row, scenario: Scenario) -> str:
    with tempfile.TemporaryDirectory() as folder:
        try:
            command = build_scenario(scenario, Path(folder), row.compiler)
        except UnusableInput:  # C++20 on GCC 9
            return GRADES[4]
        core = crash(row, command, Path(folder))
        if core is None:
            return GRADES[4]
        options = ["--gdb", row.gdb, *["--sysroot", ARM_ROOT] * (row.gdb != "gdb")]
        done = subprocess.run(
            [LAUNCHER, "explain", command[0], core, "--format", "json", *options], capture_output=True, check=False
        )
    verdict: dict[str, Any] = (
        json.loads(done.stdout)["verdict"] if done.stdout else {"kind": done.stderr, "closure": None, "capture": None}
    )
    said = verdict["kind"], (verdict["closure"] or {}).get("line"), verdict["capture"]
    if said == scenario.verdict:
        return GRADES[0]
    print(f"{row.title}: {scenario.name} got {said}: {verdict.get('summary')}", file=sys.stderr)
    return GRADES[1 if said[0] == "undetermined" else 2 if verdict.get("confidence") == "possible" else 3]


def newest_wrappers_are_read() -> bool:
    source = TOOLCHAINS.parent / "tests" / "programs" / "newest_wrappers.cpp"
    os.environ["PATH"] = f"{installed('gxx_linux-64')}:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(folder)
        with lab.crash(lab.build(source, "-std=c++26", compiler=(CONDA_GXX, "-g"))) as session:
            session.command("frame function main")
            lines = enumerate(source.read_text().splitlines(), start=1)
            wanted = {
                found[1]: (number, found[2])
                for number, line in lines
                if (found := re.search(r"// (\w+): (\w+)$", line))
            }
            shown = {name: session.json("show", name) for name in wanted}
            counted = {row["line"]: row["count"] for row in session.json("scan")["closures"]}
    owning = {line: 1 for name, (line, _) in wanted.items() if name != "referred"}
    return counted == owning and wanted == {name: (item["line"], item["storage"]) for name, item in shown.items()}


def main() -> int:
    path, wrong = os.environ["PATH"], 0
    print(f"| toolchain | version | {' | '.join(GRADES)} |\n|---|---|{'---|' * len(GRADES)}")
    for row in ROWS:
        if sys.argv[1:] and not any(word in row.title for word in sys.argv[1:]):
            continue
        os.environ["PATH"] = f"{installed(row.package)}:{path}" if row.package else path
        is_go = row.compiler[0] == "go"
        tool = (
            ["gdb", "--version"]
            if "GDB" in row.title
            else ["go", "env", "GOVERSION"]
            if is_go
            else [row.compiler[0], "-dumpversion"]
        )
        version = subprocess.check_output(tool, text=True).splitlines()[0].split()[-1]
        chosen = [
            item for item in all_scenarios().values() if item.kind and item.path.suffix == (".go" if is_go else ".cpp")
        ]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            counts = Counter(pool.map(grade, [row] * len(chosen), chosen))
        print(f"| {row.title} | {version} | {' | '.join(str(counts[name]) for name in GRADES)} |", flush=True)
        wrong += counts[GRADES[3]]
    if not sys.argv[1:] or "wrappers" in sys.argv:
        wrong += not (read := newest_wrappers_are_read())
        print(f"\n`copyable_function` and `function_ref` are {'' if read else 'NOT '}read correctly.")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
