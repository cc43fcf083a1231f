"""Builds, cores and the launcher, for tests. Builds and cores are shared between tests, so treat them as read-only."""

import fcntl
import hashlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from gdb_closures.scenarios import all_scenarios

from gdb_closures.cli.build import build_scenario, compile_program
from gdb_closures.testing import GdbSession

ROOT = Path(__file__).parent.parent
PROGRAMS = ROOT / "tests" / "programs"
LAUNCHER = str(Path(sys.executable).with_name("closure-forensics"))
SCENARIOS = all_scenarios()
BUILDS = {
    "gcc-O0": ("g++", "-g", "-O0"),
    "gcc-O2": ("g++", "-g", "-O2"),
    "clang-O0": ("clang++-19", "-g", "-O0"),
    "clang-O2": ("clang++-19", "-g", "-O2"),
    "libc++-O0": ("clang++-19", "-stdlib=libc++", "-g", "-O0"),
    "default": (),
    "go-N": ("go", "build", "-gcflags=all=-N -l"),
}
UNOPTIMISED = ("gcc-O0", "clang-O0", "libc++-O0")
BOOST_ON_LIBCXX = "-D_LIBCPP_ENABLE_CXX17_REMOVED_UNARY_BINARY_FUNCTION"


class Crashed(NamedTuple):
    program: Path
    core: Path


class Workshop:
    def __init__(self, folder):
        self.folder = folder

    def _once(self, key, make):
        folder = self.folder / hashlib.sha256(repr(key).encode()).hexdigest()[:12]
        folder.mkdir(parents=True, exist_ok=True)
        with open(folder / ".lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / ".done").exists():
                (folder / ".done").write_text(json.dumps(make(folder)))
        return json.loads((folder / ".done").read_text())

    def build(self, name, build="gcc-O0", *flags):
        """The command that runs a scenario, or a file of tests/programs."""

        def make(folder):
            if name in SCENARIOS:
                return build_scenario(SCENARIOS[name], folder, BUILDS[build], flags)
            return [str(compile_program(PROGRAMS / name, folder / Path(name).stem, BUILDS[build], flags))]

        return self._once((name, build, flags), make)

    def crash(self, name, build="gcc-O0", *flags, args=(), preload=None):
        program, *rest = self.build(name, build, *flags)

        def make(folder):
            with GdbSession(program, args=[*rest, *args]) as session:
                if preload:
                    session.command(f"set environment LD_PRELOAD={preload}")
                return str(session.run_to_crash().save_core(folder / "core"))

        return Crashed(Path(program), Path(self._once((name, build, flags, args, preload, "core"), make)))


def launch(*arguments, status=0, **options):
    options.setdefault("timeout", 120)
    done = subprocess.run([LAUNCHER, *map(os.fspath, arguments)], capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert status is None or done.returncode == status, done.stderr
    return done


def explain(*arguments, **options):
    return json.loads(launch("explain", *arguments, "--format", "json", **options).stdout)


def said(report):
    """A report's kind, lambda line and capture."""
    verdict = report["verdict"]
    return verdict["kind"], (verdict["closure"] or {}).get("line"), verdict["capture"]


def expected(name):
    return SCENARIOS[name].verdict


def line_of(name, comment):
    """The line of a scenario or a test program that ends with this comment."""
    path = SCENARIOS[name].path if name in SCENARIOS else PROGRAMS / name
    return next(n for n, line in enumerate(path.read_text().splitlines(), 1) if line.endswith(f"// {comment}"))


def in_main(session):
    while not re.match(r"main(\(.*\))?( \[clone.*)?$", session.command("python print(gdb.selected_frame().name())")):
        assert "Initial frame" not in session.command("up-silently")
    return session
