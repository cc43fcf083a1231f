"""`make bench`: each figure is a ratio of medians, with the two commands taking turns in one run.

Name groups to run only those: make bench ONLY="explain trace".
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from gdb_closures.cli.debugger import loader_path
from support import LAUNCHER, Workshop

GDB = ["gdb", "-nx", "-batch"]
PLUGIN = ["-ex", f"source {loader_path()}"]
shop = None


def once(command):
    """Seconds, and the peak MiB of the largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(os.fspath, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in ((0, 1) if command[0] == LAUNCHER else (0,)):
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def medians(*commands, runs=7):
    rounds = [[once(command) for command in commands] for _ in range(runs)]
    results = [
        [statistics.median(values) for values in zip(*column, strict=True)] for column in zip(*rounds, strict=True)
    ]
    for command, result in zip(commands, results, strict=True):
        result[1] += once([LAUNCHER, "path"])[1] * (command[0] == LAUNCHER)  # it runs beside its GDB
    return results


def compare(title, ours, theirs, peer, runs=7):
    (seconds, memory), (peer_seconds, peer_memory) = medians(ours, theirs, runs=runs)
    ratio = seconds / peer_seconds
    told = f"{ratio:.2f}x the time" if ratio > 0.5 else f"{1 / ratio:.1f}x faster"
    print(
        (
            f"| {title} | {seconds:.2f} s, {memory:.0f} MiB | {peer}: "
            f"{peer_seconds:.2f} s, {peer_memory:.0f} MiB | {told} |"
        ),
        flush=True,
    )


def build(name, build="gcc-O0"):
    return shop.build(f"../benchmarks/programs/{name}.cpp", build, "-pthread")[0]


def crash(name, build="gcc-O0", args=()):
    return shop.crash(f"../benchmarks/programs/{name}.cpp", build, "-pthread", args=args)


def explain():
    retry = shop.crash("retry")
    compare("`source`, then `bt`", [*GDB, *PLUGIN, "-ex", "bt", *retry], [*GDB, "-ex", "bt", *retry], "`bt`", 21)
    compare(
        "`closure explain` in GDB",
        [*GDB, *PLUGIN, "-ex", "closure explain", *retry],
        [*GDB, "-ex", "bt", *retry],
        "`bt`",
    )
    cores = {
        "the founding case": retry,
        "an uncaught exception": shop.crash("retry-empty"),
        "an asio handler, -O2": shop.crash("posted.cpp", "gcc-O2", "-pthread"),
        "a 1 GiB core": crash("heap", "gcc-O2", ("1024", "100000")),
    }
    for title, crashed in cores.items():
        compare(f"`explain`, {title}", [LAUNCHER, "explain", *crashed], [*GDB, "-ex", "bt", *crashed], "`bt`")
    threads = crash("threads", args=("1000",))
    compare(
        "`explain`, 1,000 threads",
        [LAUNCHER, "explain", *threads],
        [*GDB, "-ex", "thread apply all bt", *threads],
        "`thread apply all bt`",
    )


def printing():
    start = [*GDB, *crash("many"), "-ex", "set print elements unlimited", *PLUGIN]
    (first, _), (raw, _) = medians([*start, "-ex", "print one"], [*start, "-ex", "print/r one"])
    print(
        f"| the first `print f`, in a unit with asio | adds {1000 * (first - raw):.0f} ms | `print/r`: "
        f"{raw:.2f} s | {first / raw:.2f}x the time |"
    )
    compare(
        "`print` of 10,000 functions", [*start, "-ex", "print many"], [*start[:-2], "-ex", "print many"], "no plugin", 3
    )


def recursion():
    for level in ("gcc-O0", "gcc-O2"):
        program, core = crash("deep", level)
        ours = [LAUNCHER, "explain", program, core]
        compare(f"`explain`, stack overflow, {level}", ours, [*GDB, "-ex", "bt -5", program, core], "`bt -5`", 1)
        last_frames = "script t = lldb.thread; print(t.GetFrameAtIndex(t.GetNumFrames() - 5))"
        compare("the same", ours, ["lldb-19", "-b", "-c", core, program, "-o", last_frames], "LLDB", 1)
    limits = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (10 * limits[0], limits[1]))
    larger = crash("deep", "gcc-O2", ("larger",))
    resource.setrlimit(resource.RLIMIT_STACK, limits)
    compare("ten times that stack", [LAUNCHER, "explain", *larger], ours, "the smaller")


def trace():
    tracing, events = [LAUNCHER, "run", "--trace"], build("events")
    subprocess.run([*tracing, "--format", "json", "-o", shop.folder / "events", "--", events, "1000", "0"], check=True)
    count = json.loads((shop.folder / "events").read_text())["events"][-1]["number"]
    (busy, _), (idle, _) = medians([*tracing, "--", events, "1000", "0"], [*tracing, "--", events, "0", "0"], runs=3)
    print(f"| `run --trace`, {count:,} events | {1000 * (busy - idle) / count:.2f} ms each | | |")
    filtered = [*tracing, "--variable", "watched", "--", events]
    compare(
        "a filtered trace, with 100,000 rounds outside the filter",
        [*filtered, "100000", "0"],
        [*filtered, "0", "0"],
        "none",
    )
    silent = shop.build("retry-silent")
    compare("`run --trace`, the founding case", [*tracing, "--", *silent], ["valgrind", *silent], "memcheck")
    computing = [events, "50", "20000000"]
    compare(
        "`run --trace`, a program that computes", [*tracing, "--", *computing], ["valgrind", *computing], "memcheck", 1
    )


def scan():
    program, core = crash("heap", "gcc-O2", ("1024", "100000"))
    finding = shop.folder / "find.py"
    finding.write_text(FIND_MANAGERS.format(loader=loader_path()))
    ours = [LAUNCHER, "scan", program, core]
    compare(
        "`scan`, 100,000 objects in 1 GiB", ours, [*GDB, program, core, "-x", finding], "`find /g` for 8 managers", 1
    )
    found = sum(row["count"] for row in json.loads(subprocess.check_output([*ours, "--format", "json"]))["closures"])
    print(f"| objects found, of 100,000 | {found:,} | | |")
    compare(
        "ten times the objects", [LAUNCHER, "scan", *crash("heap", "gcc-O2", ("1024", "1000000"))], ours, "100,000", 1
    )


FIND_MANAGERS = """
import re, subprocess
gdb.execute("source {loader}")
from gdb_closures.process import memory
heap = max((item for item in memory.mappings() if item.writable), key=lambda item: item.end - item.start)
symbols = subprocess.check_output(["nm", gdb.current_progspace().filename], text=True)
for name in re.findall(r"\\S+_M_manager\\S+", symbols):
    if "cold" not in name:
        gdb.execute(f"find /g {{heap.start}}, {{heap.end - 1}}, (long) &'{{name}}'")
"""


def triage():
    pile = shop.folder / "pile"
    pile.mkdir()
    crashes = [shop.crash(name) for name in ("retry", "dangling-heap", "null-capture", "unset-callback")]
    for number in range(200):
        program, core = crashes[number % 4]
        os.link(core, pile / f"core.{number}")
        with open(shop.folder / "pairs", "a") as pairs:
            pairs.write(f"{program} {pile}/core.{number}\n")
    each = ["xargs", "-a", shop.folder / "pairs", "-P2", "-L1", *GDB, "-ex", "bt"]
    compare("`triage`, 200 cores, 2 jobs", [LAUNCHER, "triage", pile, "--jobs", "2"], each, "`bt` on each", 1)


def go():
    for title, name, args, runs in (
        ("a nil pointer", "go-nil-pointer", (), 7),
        ("a nil map", "go-nil-map", (), 7),
        ("a 1 GB goroutine stack", "go-overflow", ("1024",), 1),
    ):
        program, core = shop.build(name, "default")[0], shop.folder / f"{name}.core"
        subprocess.run([LAUNCHER, "run", "--core", core, "--", program, *args], capture_output=True)
        ours = [LAUNCHER, "explain", program, core]
        compare(f"`explain`, Go, {title}", ours, [*GDB, "-ex", "bt", program, core], "`bt`", runs)
        delve = [
            "sh",
            "-c",
            'echo "goroutines -t 20" | dlv core --allow-non-terminal-interactive=true "$0" "$1"',
            program,
            core,
        ]
        compare("the same", ours, delve, "Delve", runs)


if __name__ == "__main__":
    groups = {group.__name__: group for group in (explain, printing, recursion, trace, scan, triage, go)}
    with tempfile.TemporaryDirectory(prefix="closure-bench-") as folder:
        shop = Workshop(Path(folder))
        print("| what | ours | against | ratio |\n|---|---|---|---|")
        for chosen in sys.argv[1:] or groups:
            groups[chosen]()
