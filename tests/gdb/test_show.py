"""`closure show`, `print`, `closure bt`, `closure step` and `closure break`."""

import re
import subprocess

import pytest

from gdb_closures.cli.debugger import loader_path
from gdb_closures.testing import GdbSession
from support import BOOST_ON_LIBCXX, BUILDS, UNOPTIMISED, in_main, line_of

PROGRAM = "callables.cpp"
VARIANTS = {
    "gcc-O0": ("gcc-O0", "-std=c++2b"),
    "gcc-O2": ("gcc-O2", "-std=c++2b"),
    "gcc-dwarf4": ("gcc-O0", "-std=c++2b", "-gdwarf-4"),
    "clang-O0": ("clang-O0", "-std=c++20"),
    "libc++-O0": ("libc++-O0", "-std=c++20", BOOST_ON_LIBCXX),
}
# The variable, its line's comment, its storage and its captures.
LAMBDAS = [
    ("small", "small", "inline", {"count": "7", "other": "2"}),
    ("twin", "twin", "inline", {"count": "7", "other": "2"}),
    ("indirect", "small", "inline", {"count": "7", "other": "2"}),
    ("large", "large", "heap", {"label": '"a label too long for the small buffer"', "doubled": "14"}),
    ("generic", "generic", "inline", {"count": "7"}),
    ("this_copy", "*this", "inline", {"*this": "{total = 5}"}),
    ("bare", "bare", "stack", {"count": "7"}),
    ("bare_twin", "bare twin", "stack", {"count": "7"}),
    ("boosted", "boosted", "inline", {"count": "7"}),
    ("boosted_large", "boosted large", "heap", {"label": '"a label too long for the small buffer"', "count": "7"}),
    ("invocable", "invocable", "inline", {"count": "7"}),
    ("borrowed", "bare", "stack", {"count": "7"}),
]


@pytest.fixture(scope="module", params=VARIANTS)
def session(request, workshop):
    with GdbSession(*workshop.crash(PROGRAM, *VARIANTS[request.param])) as opened:
        opened.variant = request.param
        yield in_main(opened)


def captures(shown):
    return {capture["name"]: capture["value"] for capture in shown["captures"]}


def test_lambdas(session):
    for variable, comment, storage, values in LAMBDAS:
        shown = session.json("show", variable)
        assert (shown["target"], shown["line"], shown["storage"]) == ("lambda", line_of(PROGRAM, comment), storage), (
            variable
        )
        assert captures(shown) == values, variable
    modes = [
        (item["by"], item["offset"], item["size"], item["type"]) for item in session.json("show", "small")["captures"]
    ]
    assert modes == [("value", 0, 4, "int"), ("reference", 8, 8, "int")]
    assert session.json("show", "task")["line"] == line_of(PROGRAM, "task")
    assert list(captures(session.json("show", "this_pointer"))) == ["this"]
    if session.variant.startswith("gcc"):
        assert list(captures(session.json("show", "move_only"))) == ["count", "owned"]


def test_other_targets(session):
    targets = {
        "pointer": ("function", "triple", {}),
        "member": ("member", "Meter::read", {}),
        "functor": ("functor", "Scaler", {"factor": "4"}),
        "referring": ("functor", "Scaler", {"factor": "4"}),
        "bound": ("bind", "std::bind of add", {"left": "40"}),
        "front": ("bind", "std::bind_front of add", {"left": "41"}),
    }
    for variable, (kind, name, values) in targets.items():
        shown = session.json("show", variable)
        assert (shown["target"], shown["name"].partition(" at ")[0], captures(shown)) == (kind, name, values)


def test_nested_empty_garbage_and_cyclic(session):
    assert captures(session.json("show", "outer")["captures"][0]["callable"])["count"] == "7"
    assert [session.json("show", name)["state"] for name in ("empty", "garbage")] == ["empty", "garbage"]
    assert "a cycle" in session.command("closure show recursive")
    assert session.command("print recursive").count("lambda at") == 1
    assert "no callable" in session.command("closure show meter")
    assert "No symbol" in session.command("closure show nonsense")


def test_print(session):
    small = f"lambda at {PROGRAM}:{line_of(PROGRAM, 'small')}"
    assert re.fullmatch(rf"\$\d+ = {small} = {{count = 7, other = 2}}\n", session.command("print small"))
    assert "on_done = lambda at" in session.command("print hooks")
    assert "lambda at" not in session.command("print/r small")
    session.command("disable pretty-printer global closure-forensics")
    assert "lambda at" not in session.command("print small")
    session.command("enable pretty-printer global closure-forensics")
    if session.variant != "libc++-O0":
        assert re.search(f"{small}.*empty std::function, triple", session.command("print list"))


def test_an_ide_gets_a_tree(workshop):
    commands = "-enable-pretty-printing\n-var-create held * small\n-var-list-children --all-values held\n"
    commands += "-var-create none * empty\n"
    program, core = workshop.crash(PROGRAM, *VARIANTS["gcc-O0"])
    setup = ["-ix", loader_path(), "-ex", "frame function main"]
    output = subprocess.run(
        ["gdb", "-nx", "-i=mi", *setup, program, core],
        input=commands,
        capture_output=True,
        text=True,
    ).stdout
    assert 'exp="count",numchild="0",value="7"' in output
    assert 'exp="other"' in output
    assert "lambda at callables.cpp" in output
    assert 'value="empty std::function"' in output


def test_an_unknown_layout_is_called_unknown(closure_lab):
    source = (
        "namespace std { template <class> struct function { long odd[2]; }; } std::function<void()> f; int main() {}"
    )
    assert closure_lab.open(closure_lab.build_text(source)).json("show", "f")["state"] == "unknown"


def test_cyclic_garbage_ends(closure_lab):
    source = """#include <cstdlib>
    #include <cstring>
    #include <functional>
    int main() { std::function<void()> a, f = [a, b = a] {}; char* closure = *(char**)&f;
        std::memcpy(closure, &f, 32); std::memcpy(closure + 32, &f, 32); std::abort(); }"""
    session = in_main(closure_lab.crash(closure_lab.build_text(source)))
    assert "cyclic" in session.command("print f", timeout=10)
    assert "a cycle" in session.command("closure show f", timeout=10)


@pytest.mark.parametrize("linker", ["gold", "lld-19"])
def test_folded_lambdas_are_both_named(closure_lab, linker):
    source = """#include <cstdlib>
    #include <functional>
    std::function<int()> first, second;
    int main(int n, char**) { first = [n] { return n + 1; };
        second = [n] { return n + 1; };
        std::abort(); }"""
    flags = ("-O2", "-fno-rtti", "-ffunction-sections", f"-fuse-ld={linker}", "-Wl,--icf=all")
    shown = closure_lab.crash(closure_lab.build_text(source, *flags, compiler=BUILDS["clang-O0"])).json(
        "show", "second"
    )
    assert sorted(place["line"] for place in shown["candidates"]) == [4, 5]
    assert shown["line"] is None


def test_a_lambda_from_a_shared_library(workshop, closure_lab):
    program, plugin = workshop.build("unloaded-code", "gcc-O2")
    session = closure_lab.open(program, args=[plugin])
    for command in ("break dlclose", "run"):
        session.command(command)
    assert captures(in_main(session).json("show", "decode")) == {"key": "42"}


@pytest.mark.parametrize("build", ["gcc-O0", "gcc-O2", "libc++-O0"])
def test_bt_keeps_gdbs_numbers(workshop, closure_lab, build):
    session = closure_lab.open(*workshop.crash("null-argument", build))
    lines = session.json("bt")["frames"]
    assert [line["kind"] for line in lines] == ["frame", "plumbing", "frame", "frame"]
    assert re.match(r"lambda at null_argument.cpp:\d+ \[lines=0x\w+, verbose=false\]", lines[0]["text"])
    assert "probe" in session.command(f"frame {lines[2]['first']}")
    assert "plumbing" not in session.command("bt")
    session.command("set closure fold-backtrace on")
    folded = session.command("bt")
    assert "frames of plumbing" in folded
    assert re.search(rf"^#{lines[2]['first']} .*probe", folded, re.MULTILINE)


@pytest.mark.parametrize("build", UNOPTIMISED)
def test_step_and_break(workshop, closure_lab, build):
    session = closure_lab.open(*workshop.build(PROGRAM, *VARIANTS[build]))

    def line():
        return int(session.command("python print(gdb.selected_frame().find_sal().line)"))

    session.command(f"tbreak {PROGRAM}:{line_of(PROGRAM, 'call large')}")
    session.command("run")
    for call, body in (("large", "large"), ("pointer", "triple"), ("task", "task")):
        if line() != line_of(PROGRAM, f"call {call}"):
            session.command(f"tbreak {PROGRAM}:{line_of(PROGRAM, f'call {call}')}")
            session.command("continue")
        session.command("closure step")
        assert line() == line_of(PROGRAM, f"{body}'s body")
    assert "No breakpoints" in session.command("info breakpoints")
    assert "holds no code" in in_main(session).command("closure break empty")
    session.command("closure break bare_twin")
    session.command("continue")
    assert line() == line_of(PROGRAM, "bare twin")


def test_break_in_a_bound_member_of_a_second_base(closure_lab):
    source = """#include <functional>
    struct First { virtual int one() { return 1; } };
    struct Second { virtual int two() { return 2; } };
    struct Both : First, Second {
        int one() override { return 10; }
        int two() override { return 20; }
    };
    int main() {
        Both both;
        std::function<int()> bound = std::bind(&Second::two, &both);
        return bound();
    }"""
    session = closure_lab.open(closure_lab.build_text(source))
    for command in ("break 11", "run", "closure break bound"):
        session.command(command)
    assert "Both::two" in session.command("continue")


def test_a_wrapper_in_a_wrapper_and_a_pack_that_clang_misdescribes(closure_lab):
    source = """#include <functional>
    template <class... T> std::function<int()> pack(T... t) { return [t...] { return int((t + ...)); }; }
    int main() { std::function<long()> outer = pack(1, 2L, 'c'); __builtin_trap(); }"""
    session = closure_lab.crash(closure_lab.build_text(source, "-std=c++17", compiler=BUILDS["clang-O0"]))
    assert "lambda at program.cpp:2 = {t = 1, t... = <type not in the debug info>}" in session.command("print outer")
