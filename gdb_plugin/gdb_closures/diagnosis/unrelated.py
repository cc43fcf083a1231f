"""unrelated and undetermined: what is left when no rule names a closure. `unrelated` is a claim like any other."""

from __future__ import annotations

from itertools import takewhile

from ..facts import Closure, Crash
from ..machine.trail import Use
from ..model import Confidence, Step, Verdict
from .finding import Finding, closure_blocks, sentence, site_identity, stop_step, the
from .ties import inside

_UNWINDING = {"__clang_call_terminate", "_Unwind_Resume"}
_REBUILD = "An unoptimised build under `closure-forensics run --trace` may show more."


def _missing(crash: Crash) -> str | None:
    """Why the core cannot clear the closures, if it cannot."""
    stop = crash.stop
    if stop.kind == "none":
        return (
            f"The program did not crash: it was stopped{f' by {stop.signal}' if stop.signal != 'signal 0' else ''}. "
            "Ask again after a crash."
        )
    if crash.blind and crash.gaps:
        return crash.gaps[0]
    if crash.unreadable:
        return f"{crash.unreadable[0]} was running, but has no debug info. Build it with -g."
    if stop.in_allocator and not _origin(crash):
        return f"The heap was damaged earlier, by code that may have returned since. {_REBUILD}"
    if stop.wild and not crash.running and not _origin(crash):
        return f"The bad address came from memory that anything may have written. {_REBUILD}"
    if stop.site is None or (stop.kind == "jump" and not stop.near_null) or stop.signal == "SIGILL":
        return f"The frames do not show which code led here. {_REBUILD}"
    runtime = {line.function for line in takewhile(lambda line: line.plumbing, crash.stack)}
    if (stop.kind == "exception" or runtime & _UNWINDING) and "__cxa_throw" not in runtime:
        return "The frames that threw it have been unwound. Run it under GDB with `catch throw`, and ask there."
    if crash.use and crash.use.wrapper is None and stop.is_fault:
        return f"A function object was in use, but the compiler did not keep its address. {_REBUILD}"
    for closure in crash.running:
        if reason := _unchecked(crash, closure):
            return f"{sentence(the(closure))} {reason}. {_REBUILD}"
    return None


def _unchecked(crash: Crash, closure: Closure) -> str | None:
    for capture in closure.captures:
        for pointer in capture.pointers:
            used = pointer.touches or inside(pointer, crash.trail)
            doubtful = pointer.place.region != "stack" or crash.stop.wild
            if used and pointer.place.life == "unknown" and pointer.address and doubtful:
                return f"used `{capture.name}`, which points to memory that cannot be shown alive or dead"
        if (
            capture.may_point
            and not capture.known
            and crash.stop.is_fault
            and (capture.touches or not _explained(crash))
        ):
            return f"was running, but its capture `{capture.name}` is optimised out"
    return None


def _explained(crash: Crash) -> bool:
    """Whether the fault's value is seen to come from somewhere other than memory that could be a capture's."""
    return bool(crash.trail) and not any(touch.use is Use.READ and touch.hops for touch in crash.trail)


def _confidence(crash: Crash) -> Confidence:
    stop = crash.stop
    read = [pointer for closure in crash.running for capture in closure.captures for pointer in capture.pointers]
    used = [pointer for pointer in read if pointer.touches or inside(pointer, crash.trail)]
    lost = any(not capture.known for closure in crash.running for capture in closure.captures)
    broken = any(pointer.place.dead for pointer in read) or any(
        item.evicted or (item.place and item.place.dead) for item in crash.running
    )
    # A chunk in use may have been freed and handed out again, and garbage may be an earlier closure's doing.
    borrowed = [
        pointer for pointer in (used if stop.is_fault and crash.trail else read) if not pointer.through.endswith("_ptr")
    ]
    reusable = any(
        pointer.place.region == "heap" or (pointer.place.life == "unknown" and pointer.address) for pointer in borrowed
    )
    untraced = (
        stop.is_fault
        and any(item.captures and not item.traceable for item in crash.running)
        and (broken or any(not pointer.address for pointer in read))
    )
    if (
        crash.blind
        or stop.wild
        or stop.in_allocator
        or lost
        or untraced
        or reusable
        or (stop.is_fault and not crash.trail)
        or (broken and not stop.is_fault)
    ):
        return "possible"
    return "likely" if used or broken or not crash.running or not crash.trail else "proven"


def _checked(crash: Crash, closure: Closure) -> Step:
    states = []
    for capture in closure.captures:
        pointer = capture.pointers[-1] if capture.pointers else None
        if not capture.known:
            state = "not readable"
        elif pointer is None:
            state = "a value"
        else:
            state = (
                "null"
                if not pointer.address
                else {"unknown": "not provably alive", "dead": "dangling"}.get(pointer.place.life, "alive")
            )
            state = "in a heap chunk in use" if state == "alive" and pointer.place.region == "heap" else state
        states.append(f"`{capture.name}` is {state}")
    frame = closure.site.frame if closure.site else None
    text = f"Checked {the(closure)} (#{frame}): {', '.join(states) or 'it captures nothing'}."
    return Step(text, "observed", frame, closure.source, ("closure",) if closure is crash.running[0] else ())


def _origin(crash: Crash) -> str:
    if crash.stop.near_null:
        readable = crash.running and all(capture.known for closure in crash.running for capture in closure.captures)
        return ", through a null pointer" + " that is not a capture" * bool(readable)
    for touch in crash.trail if crash.stop.is_fault else ():
        if touch.use is Use.READ and touch.address and (place := crash.place(touch.address)).dead and place.certain:
            return f", after reading an object that is {place.detail}"
    given = next(
        (touch.address for touch in crash.trail if crash.stop.in_allocator and crash.stop.kind == "abort"), None
    )
    return f", namely {given:#x}, which was freed already" if given and crash.place(given).dead else ""


def conclude(crash: Crash) -> Finding:
    stop = crash.stop
    happened = f"{stop.text}{f' in {stop.site}' if stop.site else ''}"
    steps = [_checked(crash, closure) for closure in crash.running]
    memory = closure_blocks(crash.running[0]) if crash.running else ()
    identity = f"{stop.exception or stop.signal}:{site_identity(crash)}"
    last = stop_step(crash, "The program stopped")
    if missing := _missing(crash):
        summary = missing if stop.kind == "none" else f"The cause cannot be told. It stopped with {happened}. {missing}"
        return Finding(
            Verdict("undetermined", "possible", summary), [*steps, last], identity, "", ("backtrace",), memory
        )
    if not crash.running:
        steps.append(Step("No closure was running in the thread that stopped.", "observed"))
    summary = f"Closures are not the cause: {happened}{_origin(crash)}."
    checks = (f"frame {stop.site.frame}", "info args", "info locals", "x/i $pc") if stop.site else ("backtrace",)
    return Finding(Verdict("unrelated", _confidence(crash), summary), [*steps, last], identity, "", checks, memory)
