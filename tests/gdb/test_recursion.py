"""Stack overflows, tail calls and coroutines."""

import re

import pytest

from support import BUILDS, explain, in_main, line_of, said

PROGRAM = "recursion.cpp"
AWAITING = "awaiting.cpp"


@pytest.mark.parametrize("build", ["gcc-O0", "gcc-O2", "clang-O0"])
@pytest.mark.parametrize("case", ["mutual", "irregular", "thread", "plain"])
def test_depth_is_exact(workshop, closure_lab, case, build):
    session = closure_lab.open(*workshop.crash(PROGRAM, build, "-pthread", args=(case,)))
    report = session.json("explain")
    assert report["verdict"]["kind"] == ("unrelated" if case == "plain" else "stack-overflow")
    # The last turn may have failed before it was counted.
    assert report["recursion"]["depth"] - int(session.command("output turns")) in (0, 1)
    assert report["recursion"]["entered_from"]["line"] == line_of(PROGRAM, case)
    assert len(report["recursion"]["cycle"]) == (2 if case == "mutual" else 1)


def test_changes_and_the_reason_are_told(workshop):
    steps = "\n".join(step["text"] for step in explain(*workshop.crash("stack-overflow"))["steps"])
    assert "`times` is 3 in every turn" in steps
    assert "no optimisation" in steps
    moving = explain(*workshop.crash(PROGRAM, "gcc-O0", "-pthread", args=("irregular",)))
    assert any("`n` goes from 0, 1, 2, 3" in step["text"] for step in moving["steps"])


def test_bt_reaches_the_bottom_under_gdbs_numbers(workshop, closure_lab):
    session = closure_lab.open(*workshop.build("stack-overflow"))
    session.command("set exec-wrapper prlimit --stack=200000")
    lines = session.run_to_crash().json("bt")["frames"]
    assert len(lines) < 12
    assert [line["kind"] for line in lines].count("recursion") == 1
    assert re.match(rf"#{lines[-1]['first']} .* main ", session.command("bt -1"))


@pytest.mark.parametrize(
    ("function", "optimised", "grows"),
    [
        ("plain", "loop", True),
        ("accumulated", "loop", True),
        ("with_goto", "loop", False),
        ("with_loop", "loop", False),
        ("ends_in_a_call", "jump", False),
    ],
)
def test_tailcalls(workshop, closure_lab, function, optimised, grows):
    at_o0, at_o2 = (
        closure_lab.open(*workshop.build("tail-calls", build)).json("tailcalls", function)
        for build in ("gcc-O0", "gcc-O2")
    )
    assert (at_o0["stack_grows"], at_o2["stack_grows"]) == (grows, False)
    assert {call["became"] for call in at_o2["calls"]} == {optimised}
    assert {call["why"] for call in at_o0["calls"]} == {
        "written so" if function.startswith("with") else "no optimisation"
    }


def test_a_local_address_keeps_a_call(workshop, closure_lab):
    (call,) = closure_lab.open(*workshop.build("tail-calls", "gcc-O2")).json("tailcalls", "passes_a_local")["calls"]
    assert (call["became"], call["why"]) == ("call", "a local's address is passed on")


@pytest.mark.parametrize("build", ["gcc-O2", "clang-O2"])
def test_bt_marks_a_removed_frame(workshop, closure_lab, build):
    session = closure_lab.open(*workshop.build("tail-calls", build))
    for command in ("break report", "run"):
        session.command(command)
    assert "ends_in_a_call (removed by a tail call)" in session.command("closure bt")


@pytest.mark.parametrize("build", ["gcc-O0", "clang-O0", "libc++-O0"])
def test_coroutine_handles(workshop, closure_lab, build):
    session = closure_lab.open(*workshop.build(AWAITING, build, "-std=c++20"))
    for command in ("break pause_here", "run", "up"):
        session.command(command)
    shown = session.json("show", "child.handle")
    assert (shown["name"], shown["done"], shown["waits_at"]["line"]) == (
        "inner",
        False,
        line_of(AWAITING, "inner waits"),
    )
    values = {item["name"]: item["value"] for item in shown["captures"]}
    assert values["seen"] == "7"
    assert "coroutine outer" in values["promise"]
    assert "coroutine outer, suspended" in session.command("print parent", timeout=10)
    assert session.json("show", "nothing")["state"] == "empty"
    session.command("continue")
    assert f"awaited by outer at {AWAITING}:{line_of(AWAITING, 'outer waits')}" in session.command("closure bt")


@pytest.mark.parametrize("build", ["gcc-O0", "clang-O0"])
def test_the_line_of_an_await_that_gives_a_value(workshop, closure_lab, build):
    source = "awaiting_values.cpp"
    session = closure_lab.open(*workshop.build(source, build, "-std=c++20"))
    for command in ("break pause_here", "run", "up"):
        session.command(command)
    assert session.json("show", "started.handle")["waits_at"]["line"] == line_of(source, "count waits")
    assert session.json("show", "fresh.handle")["waits_at"]["line"] == line_of(source, "count begins")


def test_no_line_is_guessed_in_optimised_code(workshop, closure_lab):
    session = closure_lab.open(*workshop.build(AWAITING, "gcc-O2", "-std=c++20"))
    for command in ("break pause_here", "run", "up"):
        session.command(command)
    shown = session.json("show", "child.handle")
    assert (shown["name"], shown["waits_at"]) == ("inner", None)
    assert "no sound line" in shown["why"]


@pytest.mark.parametrize("build", ["gcc-O0", "clang-O0"])
def test_resuming_a_destroyed_coroutine(workshop, build):
    report = explain(*workshop.crash(AWAITING, build, "-std=c++20", args=("destroy",)))
    assert said(report)[0] == "dead-function-object"
    assert "destroyed" in report["verdict"]["summary"]


def test_switch_coroutines(workshop, closure_lab):
    name = "switch-coroutines"
    session = in_main(closure_lab.open(*workshop.crash(name, "default")))
    for expression, comment, i in (
        ("next_static, next_static::state", "static yield", "3"),
        ("next_in, live", "second yield", "1"),
    ):
        shown = session.json("show", expression)
        assert shown["waits_at"]["line"] == line_of(name, comment)
        assert {item["name"]: item["value"] for item in shown["captures"]}["i"] == i
    assert "freed" in session.json("show", "next_in, freed")["why"]
    assert "freed" in session.explain().expect("unrelated").verdict.summary


@pytest.mark.parametrize("build", ["gcc-O0", "clang-O0"])
def test_a_member_coroutine_with_two_variables_of_one_name(closure_lab, build):
    source = """#include <coroutine>
    struct Task { struct promise_type; std::coroutine_handle<> handle; };
    struct Task::promise_type {
        Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() {}
    };
    struct Owner { Task run(int given) {
        { int i = 3; co_await std::suspend_never{}; given += i; }
        long i = 99;
        co_await std::suspend_always{};
        given += i;
    } };
    int main() { Owner owner; Task task = owner.run(4); __builtin_trap(); }"""
    program = closure_lab.build_text(source, "-std=c++20", compiler=BUILDS[build])
    shown = closure_lab.crash(program).json("show", "task.handle")
    values = {(item["name"], item["type"]): item["value"] for item in shown["captures"]}
    assert (shown["waits_at"]["line"], values["given", "int"], values["i", "long"]) == (13, "7", "99")


def test_the_state_is_what_the_switch_reads(closure_lab):
    source = """struct context { int count, state; } saved;
    int next(struct context* c) {
        switch (c->state) {
        case 0: c->count = 5; c->state = 1; return 1;
        case 1: c->count = 7; return 2;
        }
        return 0;
    }
    int main(void) { next(&saved); __builtin_trap(); }"""
    session = closure_lab.crash(closure_lab.build_text(source, name="states.c"))
    assert session.json("show", "next, saved")["waits_at"]["line"] == 4


def test_tailcalls_of_one_overload(closure_lab):
    source = """volatile int sink;
    __attribute__((noinline)) int leaf(int x) { return sink = x; }
    __attribute__((noinline)) int pass(int x) { return leaf(x); }
    __attribute__((noinline)) int pass(double x) { return leaf(x) + 1; }
    int main(int count, char**) { return pass(count) + pass(1.0 * count); }"""
    session = closure_lab.open(closure_lab.build_text(source, "-O2"))
    assert "became a jump" in session.command("closure tailcalls pass(int)")
    assert "stayed a call" in session.command("closure tailcalls pass(double)")
