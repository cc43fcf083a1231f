"""`closure trace` and `run --trace`."""

import json

import pytest

from support import SCENARIOS, UNOPTIMISED, launch, line_of, said

PROGRAM = "traced.cpp"
BUGS = {
    "empty_copy": ("self-capture", "job"),
    "destroyed": ("dead-function-object", None),
    "in_own_call": ("destroyed-while-running", None),
    "dead_reference": ("dangling-stack-capture", "local"),
}


def traced(tmp_path, command, *options, status):
    launch("run", "--trace", "--format", "json", "-o", tmp_path / "out", *options, "--", *command, status=status)
    return json.loads((tmp_path / "out").read_text())


@pytest.mark.parametrize("build", UNOPTIMISED)
def test_the_silent_face(workshop, tmp_path, build):
    command = workshop.build("retry-silent", build)
    launch("run", "--", *command, status=0)
    assert said(traced(tmp_path, command, status=1)) == ("self-capture", SCENARIOS["retry-silent"].line, "tryDownload")


@pytest.mark.parametrize("build", UNOPTIMISED)
@pytest.mark.parametrize("case", BUGS)
def test_bugs_that_do_not_crash(workshop, tmp_path, case, build):
    report = traced(tmp_path, [*workshop.build(PROGRAM, build, "-pthread"), case], status=1)
    assert said(report) == (BUGS[case][0], line_of(PROGRAM, case), BUGS[case][1])


@pytest.mark.parametrize("build", [*UNOPTIMISED, "gcc-O2"])
def test_a_healthy_program_has_no_finding(workshop, tmp_path, build):
    timeline = traced(tmp_path, [*workshop.build(PROGRAM, build, "-pthread"), "healthy"], status=0)
    assert timeline["findings"] == []
    assert {event["thread"] for event in timeline["events"]} == {1, 2}
    if build == "gcc-O2":
        assert "cannot see" in timeline["notes"][0]
    else:
        assert {"construct", "allocate", "copy", "move", "assign", "clone", "call", "destroy"} <= {
            event["action"] for event in timeline["events"]
        }


def test_the_working_twin_reads_as_a_lesson(workshop, tmp_path):
    timeline = traced(tmp_path, workshop.build("retry-by-reference"), status=0)
    assert "16 bytes, kept inline" in timeline["events"][0]["detail"]
    assert "no copy, no move, 4 calls, nested 4 deep" in timeline["summary"]
    assert {event["object"] for event in timeline["events"]} == {"tryDownload"}


def test_a_filter_leaves_other_signatures_without_breakpoints(workshop, tmp_path):
    events = traced(
        tmp_path, [*workshop.build(PROGRAM, "gcc-O0", "-pthread"), "healthy"], "--variable", "other", status=0
    )["events"]
    assert [(event["number"], event["action"]) for event in events[:3]] == [
        (1, "construct"),
        (2, "call"),
        (3, "destroy"),
    ]


@pytest.mark.parametrize(
    ("option", "value", "seen"),
    [("--function", "healthy", True), ("--file", PROGRAM, True), ("--file", "other.cpp", False)],
)
def test_filters(workshop, tmp_path, option, value, seen):
    assert (
        bool(
            traced(tmp_path, [*workshop.build(PROGRAM, "gcc-O0", "-pthread"), "healthy"], option, value, status=0)[
                "events"
            ]
        )
        == seen
    )


def test_explain_uses_the_trace(workshop, closure_lab):
    session = closure_lab.open(*workshop.build("dead-function-object"))
    session.command("closure trace")
    assert "dead-function-object, proven" in session.command("run")
    report = session.explain().report
    assert any("`handlers[0]` was destroyed at" in step.text for step in report.steps)
    assert {step.basis for step in report.steps} == {"observed"}
    session.command("closure annotate traced.core")
    stored = closure_lab.open(core=closure_lab.folder / "traced.core").explain().report
    assert stored.stored
    assert stored.events == report.events != ()


def test_user_breakpoints_ctrl_c_and_stop(workshop, closure_lab):
    session = closure_lab.open(*workshop.build(PROGRAM, "gcc-O0", "-pthread"), args=["spin"])
    session.command("closure trace")
    session.command("break spin")
    assert "Breakpoint 1, spin" in session.command("run")
    session.child.sendline("continue")
    session.child.expect("recorded silently")
    session.child.sendintr()
    session.wait("Ctrl-C", timeout=10)
    assert "std::function" in session.command("maint info breakpoints")
    session.command("closure trace stop")
    assert "std::function" not in session.command("maint info breakpoints")
    assert "spin" in session.command("info breakpoints")
    assert len(session.json("trace show")["events"]) > 200


@pytest.mark.parametrize("build", UNOPTIMISED)
def test_storage_is_what_the_wrapper_then_shows(workshop, closure_lab, build):
    session = closure_lab.open(*workshop.build(PROGRAM, build, "-pthread"))
    session.command("closure trace")
    session.command("run storage")
    details = {
        event["object"]: event["detail"]
        for event in session.json("trace", "show")["events"]
        if "kept" in event["detail"]
    }
    shown = {name: session.json("show", name)["storage"] for name in ("small", "throws", "wide", "assigned")}
    assert {name: details[name].split()[-1] for name in shown} == shown
    assert (shown["small"], shown["throws"], shown["assigned"]) == ("inline", "heap", "heap")


def test_calls_from_ever_deeper_frames_are_not_nested(workshop, tmp_path):
    summary = traced(tmp_path, [*workshop.build(PROGRAM, "gcc-O0", "-pthread"), "in_turn"], status=0)["summary"]
    assert "4 calls" in summary
    assert "nested" not in summary
