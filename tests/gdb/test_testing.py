"""The crash-test API, and the package as others install it."""

import os
import shutil
import subprocess
import sys
import time

import pytest

from gdb_closures.testing import GdbError, GdbTimeout
from support import ROOT, SCENARIOS

THEIR_TESTS = f"""
SOURCE = {str(SCENARIOS["retry"].path)!r}

def test_passes(closure_lab):
    closure_lab.explain(closure_lab.build(SOURCE)).expect("self-capture", capture="tryDownload")

def test_fails(closure_lab):
    assert closure_lab.explain(closure_lab.build(SOURCE)).kind == "unrelated"
"""


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as status:
            return status.read().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_a_timeout_names_the_command_and_leaves_nothing(closure_lab, tmp_path):
    source = """#include <cstdio>
    #include <unistd.h>
    int main() { fork();
        FILE* f = std::fopen("pids", "a"); std::fprintf(f, "%d ", getpid()); std::fclose(f); pause(); }"""
    session = closure_lab.open(closure_lab.build_text(source))
    with pytest.raises(GdbTimeout, match="`run` did not finish"):
        session.command("run", timeout=4)
    time.sleep(0.5)
    assert [is_running(pid) for pid in [session.child.pid, *(tmp_path / "pids").read_text().split()]] == [False] * 3


def test_failures_say_what_happened(workshop, closure_lab):
    with pytest.raises(GdbError, match="did not crash"):
        closure_lab.crash(*workshop.build("retry-loop"))
    with pytest.raises(AssertionError, match=r"(?s)capture is 'tryDownload', not 'times'.*_M_manager"):
        closure_lab.explain(*workshop.crash("retry")).expect("self-capture", capture="times")


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_elsewhere(tmp_path, origin):
    def run(*command, **options):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, env=environment, **{"check": True, **options}
        )

    source, bin_ = tmp_path / "source", tmp_path / "venv" / "bin"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "tests"))
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "-o", tmp_path, source)
        (package,) = tmp_path.glob("*.whl")
    else:
        for command in ("init", "add -A", "-c user.name=test -c user.email=test@localhost commit -m test"):
            run("git", "-C", source, *command.split())
        package = f"git+{source.as_uri()}"
    run(sys.executable, "-m", "venv", bin_.parent)
    run(bin_ / "pip", "install", package, *["pytest-xdist"] * (origin == "wheel"))
    shutil.rmtree(source)

    assert "self-capture, proven" in run(bin_ / "closure-forensics", "demo", "--dir", "demo").stdout
    assert "<svg" in run(bin_ / "closure-forensics", "explain", "demo/core", "--format", "html").stdout
    loader = run(bin_ / "closure-forensics", "path").stdout.strip()
    assert loader.startswith(str(tmp_path))
    assert (
        "self-capture"
        in run("gdb", "-nx", "-batch", "-ix", loader, "-ex", "closure explain", "demo/retry", "demo/core").stdout
    )
    if origin == "wheel":
        (tmp_path / "test_theirs.py").write_text(THEIR_TESTS)
        output = run(bin_ / "pytest", "-n", "2", "test_theirs.py", check=False).stdout
        assert "1 failed, 1 passed" in output
        assert "_M_manager" in output
