"""Loading the plugin, and how its commands behave at the prompt."""

import re
import shutil
import subprocess

import pytest

from gdb_closures.cli.debugger import loader_path
from support import ROOT, SCENARIOS

COMMANDS = ["explain", "annotate", "show", "layout", "bt", "step", "break", "trace", "scan", "walk", "tailcalls"]
STATE = "python import sys; print(sorted(name for name in globals() if name != 'sys'), sys.path)"


def test_loading_twice_changes_nothing(workshop, closure_lab):
    session = closure_lab.open(*workshop.crash("retry"), plugin=False)
    probes = ("bt", STATE, "show print", "show backtrace", "show style enabled")
    session.command(STATE)
    before = [session.command(probe) for probe in probes]
    assert [session.command(f"source {loader_path()}") for _ in range(2)] == ["", ""]
    assert [session.command(probe) for probe in probes] == before
    assert session.command("info pretty-printer global").count("closure-forensics") == 1
    assert session.command("python print('gdb_closures.dwarf' in sys.modules)").strip() == "False"
    session.explain().expect("self-capture")


def test_from_gdbinit_and_a_symlink(workshop, tmp_path):
    (tmp_path / "link.py").symlink_to(loader_path())
    (tmp_path / ".gdbinit").write_text(f"source {tmp_path}/link.py\n")
    command = ["gdb", "-batch", "-ex", "closure explain", *workshop.crash("retry")]
    assert "self-capture, proven" in subprocess.check_output(
        command, env={"HOME": str(tmp_path), "PATH": "/usr/bin"}, text=True
    )


def test_from_another_python_script(tmp_path):
    (tmp_path / "init.py").write_text(f"gdb.execute('source {loader_path()}')\n")
    command = ["gdb", "-nx", "-batch", "-x", tmp_path / "init.py", "-ex", "help closure"]
    assert "closure explain" in subprocess.check_output(command, text=True)


def test_a_loader_that_was_copied_alone(tmp_path):
    copy = shutil.copy(loader_path(), tmp_path)
    result = subprocess.run(["gdb", "-nx", "-batch", "-x", copy], capture_output=True, text=True)
    assert "closure-forensics path" in result.stdout
    assert "Traceback" not in result.stderr


def test_live_process(workshop, closure_lab):
    session = closure_lab.crash(*workshop.build("retry"))
    session.command("frame 2")
    session.explain().expect("self-capture", capture="tryDownload", line=SCENARIOS["retry"].line, confidence="proven")
    assert session.command("frame").startswith("#2")


def test_without_a_crash(workshop, closure_lab):
    session = closure_lab.open(*workshop.build("retry"))
    assert "no core or running program" in session.command("closure explain")
    session.command("start")
    assert "did not crash" in session.explain().expect("undetermined").verdict.summary


@pytest.mark.parametrize(
    ("environment", "setting", "coloured"), [({}, "on", True), ({}, "off", False), ({"NO_COLOR": "1"}, "on", False)]
)
def test_colour(workshop, closure_lab, environment, setting, coloured):
    session = closure_lab.open(*workshop.crash("retry"), env={"TERM": "xterm", "NO_COLOR": "", **environment})
    session.command(f"set style enabled {setting}")
    source_line = next(line for line in session.command("closure explain").splitlines() if "retry.cpp:" in line)
    assert ("\x1b[" in source_line) == coloured


def test_a_missing_library_takes_one_line(workshop, closure_lab, tmp_path):
    shutil.copytree(ROOT / "gdb_plugin", tmp_path / "copy")
    session = closure_lab.open(*workshop.crash("retry"), plugin=False, env={"TERM": "xterm", "NO_COLOR": ""})
    session.command("python import sys; sys.path = [item for item in sys.path if '-packages' not in item]")
    session.command("python [sys.modules.pop(name) for name in list(sys.modules) if 'pygments' in name]")
    session.command(f"source {tmp_path}/copy/closure_forensics.py")
    first, *rest = session.command("closure explain").splitlines()
    assert re.search("pygments is missing.*pip install", first)
    assert "self-capture" in rest[0]


def test_help_completion_and_docs(workshop, closure_lab):
    session = closure_lab.open(*workshop.crash("retry"))
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    for name in COMMANDS:
        assert f"Usage: closure {name}" in session.command(f"help closure {name}")
        assert f"closure {name}" in manual
    session.command("frame 2")
    assert "closure show tryDownload" in session.command("complete closure show tryD")
    assert "closure explain --json" in session.command("complete closure explain --j")
    assert "no option --wrong" in session.command("closure explain --wrong")


def test_walk_selects_each_steps_frame(workshop, closure_lab):
    session = closure_lab.open(*workshop.crash("retry"))
    for number, step in enumerate(session.explain().report.steps, start=1):
        assert step.text in session.command("closure walk")
        assert session.command("frame").startswith(f"#{step.frame} "), number
    assert "Fix:" in session.command("closure walk")
    assert "[step 3 of 6]" in session.command("closure walk 3")
    assert "[step 2 of 6]" in session.command("closure walk back")


def test_another_build_is_refused_in_gdb(workshop, closure_lab):
    session = closure_lab.open(workshop.build("retry", "gcc-O2")[0], workshop.crash("retry").core)
    assert "another build" in session.command("closure explain")
