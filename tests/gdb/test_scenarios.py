"""Every scenario gets the verdict that it states, and every fixed twin runs clean."""

import subprocess

import pytest

from support import SCENARIOS, UNOPTIMISED, expected, explain, launch, said

CPP = [name for name, item in SCENARIOS.items() if item.path.suffix == ".cpp"]
CRASHING = [name for name in CPP if SCENARIOS[name].kind]
WORKING = [(name, ("-DFIXED",)) for name in CPP if SCENARIOS[name].has_twin]
WORKING += [("retry-by-reference", ()), ("retry-loop", ())]


@pytest.mark.parametrize("build", [*UNOPTIMISED, "gcc-O2"])
@pytest.mark.parametrize("name", CRASHING)
def test_verdict(workshop, name, build):
    report = explain(*workshop.crash(name, build))
    assert said(report) == expected(name)
    assert report["verdict"]["confidence"] != "possible" or report["verdict"]["kind"] == "unrelated"


@pytest.mark.parametrize("name", ["dangling-heap", "null-capture", "stack-overflow", "unset-callback", "null-argument"])
def test_verdict_with_clang_optimising(workshop, name):
    assert said(explain(*workshop.crash(name, "clang-O2"))) == expected(name)


@pytest.mark.parametrize(("name", "flags"), WORKING)
def test_twin_has_no_crash_and_no_finding(workshop, name, flags):
    done = launch("run", "--trace", "--", *workshop.build(name, "gcc-O0", *flags))
    assert "No finding" in done.stderr


def test_working_retry_tries_three_times(workshop):
    output = subprocess.check_output(workshop.build("retry-by-reference"), text=True)
    assert output.count("download failed") == 3
    assert "ends at 0" in output


@pytest.mark.parametrize("name", ["retry", "dangling-heap", "null-capture", "unset-callback", "stack-overflow"])
def test_signature_is_the_same_in_every_build(workshop, name):
    signatures = {explain(*workshop.crash(name, build))["signature"] for build in (*UNOPTIMISED, "gcc-O2")}
    assert len(signatures) == 1
    assert "0x" not in signatures.pop()


@pytest.mark.parametrize("name", ["retry", "retry-empty", "dangling-heap", "unloaded-code"])
def test_verdict_needs_no_libc_symbols_and_the_checks_work(workshop, closure_lab, name):
    crashed = workshop.crash(name)
    report = explain(*crashed)
    session = closure_lab.open(*crashed)
    assert session.json("explain") == report
    for check in report["checks"]:
        assert 'No symbol "' not in session.command(check)

    bare = closure_lab.open()
    for command in ("set debug-file-directory /nonexistent", f"file {crashed.program}", f"core-file {crashed.core}"):
        bare.command(command)
    assert bare.json("explain")["verdict"] == report["verdict"]


def test_founding_account(workshop):
    report = explain(*workshop.crash("retry"))
    told = "\n".join(step["text"] for step in report["steps"])
    for fact in ("40-byte closure", "copied `times` (3) to +0", "`tryDownload` to +8", "__clone_functor", "40 > 16"):
        assert fact in told
    assert [step["basis"] for step in report["steps"]] == ["observed"] * 5 + ["inferred"]
    fields = {cell["name"]: (cell["offset"], cell["meaning"]) for cell in report["memory"][0]["cells"]}
    assert fields["_M_manager"] == (16, "a stack address, not code")
    assert list(fields) == ["_M_functor", "_M_manager", "_M_invoker"]
