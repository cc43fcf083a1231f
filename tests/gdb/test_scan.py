"""`closure scan` and `closure-forensics scan`."""

import json

import pytest

from support import SCENARIOS, launch, line_of

PROGRAM = "stored.cpp"
BUILDS = ["gcc-O0", "gcc-O2", "libc++-O0"]


def scan(crashed, status):
    return json.loads(launch("scan", *crashed, "--format", "json", status=status).stdout)


def findings(result):
    return {(item["kind"], (item["closure"] or {}).get("line"), item["capture"]) for item in result["findings"]}


@pytest.mark.parametrize("variant", [*((build,) for build in BUILDS), ("gcc-O0", "-no-pie")])
def test_census_of_a_healthy_process(workshop, variant):
    rows = {
        row["line"]: (row["count"], row["bytes"])
        for row in scan(workshop.crash(PROGRAM, *variant), status=0)["closures"]
    }
    assert rows[line_of(PROGRAM, "kept")] == (300, 300 * 24)
    assert rows[line_of(PROGRAM, "static")] == rows[line_of(PROGRAM, "stack")] == (1, 4)


@pytest.mark.parametrize("build", ["gcc-O0", "gcc-O2"])
def test_findings(workshop, build):
    result = scan(workshop.crash(PROGRAM, build, args=("broken",)), status=1)
    assert findings(result) == {
        ("ownership-cycle", line_of(PROGRAM, "cycle"), "room"),
        ("dangling-heap-capture", line_of(PROGRAM, "dangling"), "counter"),
    }
    assert any("Room.members[…] -> Member.handlers" in item["summary"] for item in result["findings"])


@pytest.mark.parametrize("build", BUILDS)
def test_the_ownership_scenario(workshop, build):
    result = scan(workshop.crash("ownership-cycle", build), status=1)
    assert findings(result) == {("ownership-cycle", SCENARIOS["ownership-cycle"].line, "self")}


def test_unloaded_code(workshop):
    assert findings(scan(workshop.crash("unloaded-code"), status=1)) == {("unloaded-code", None, None)}


def test_listing_in_a_live_process(workshop, closure_lab):
    session = closure_lab.crash(*workshop.build(PROGRAM))
    assert "100 of 300 objects" in session.command(f"closure scan {PROGRAM}:{line_of(PROGRAM, 'kept')}")
    assert [item["value"] for item in session.json("show", "$closure8")["captures"]] == ["7"] * 3
    assert "No function object" in session.command(f"closure scan {PROGRAM}:1")


def test_boost_functions_count_and_a_reset_optional_does_not(closure_lab):
    source = """#include <boost/function.hpp>
    #include <functional>
    #include <optional>
    int main(int argc, char**) {
        new boost::function<int()>([argc] { return argc; });
        int* number = new int(1);
        std::optional<std::function<int()>> maybe = [number] { return *number; };
        maybe.reset();
        delete number;
        __builtin_trap();
    }"""
    result = closure_lab.crash(closure_lab.build_text(source)).json("scan")
    assert {row["line"]: row["count"] for row in result["closures"]} == {5: 1}
    assert result["findings"] == []


@pytest.mark.parametrize("build", BUILDS)
def test_tasks_are_counted_and_not_judged(workshop, build):
    result = scan(workshop.crash("tasks.cpp", build, "-pthread"), status=0)
    counts = {row["line"]: row["count"] for row in result["closures"]}
    assert counts == {line_of("tasks.cpp", name): count for name, count in (("waiting", 30), ("finished", 1))}


@pytest.mark.parametrize("build", BUILDS)
def test_leftovers_in_live_chunks_are_no_findings(workshop, build):
    result = scan(workshop.crash("leftovers.cpp", build), status=1)
    assert findings(result) == {("dangling-heap-capture", line_of("leftovers.cpp", "engaged"), "number")}
    assert len([note for note in result["notes"] if "optional or a variant" in note]) == 3
    counts = {row["line"]: row["count"] for row in result["closures"]}
    wanted = {"expired": None, "popped": 30, "ring": 8, "keyed": 100, "static": 1, "extended": 1}
    assert {name: counts.get(line_of("leftovers.cpp", name)) for name in wanted} == wanted


def test_a_cycle_in_a_block_that_malloc_mapped(closure_lab):
    source = """#include <functional>
    #include <memory>
    struct Big { std::function<void()> callback; char bytes[1 << 18]; };
    int main() { auto big = std::make_shared<Big>(); big->callback = [big] {}; __builtin_trap(); }"""
    assert findings(closure_lab.crash(closure_lab.build_text(source)).json("scan")) == {("ownership-cycle", 4, "big")}
