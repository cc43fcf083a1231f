"""`closure tailcalls`."""

from __future__ import annotations

import gdb

from ..callables.body import body_addresses
from ..dwarf.entry import Entry
from ..errors import UnusableInput
from ..evidence.tail_calls import fates
from ..process import code
from ..render.views import tail_call_lines
from .expression import callable_in, evaluate
from .shared import print_view, take_flags


def _function(text: str) -> Entry:
    try:
        target = callable_in(evaluate(text, "closure tailcalls [--json] FUNCTION"), text).target
        addresses = body_addresses(target) if target else []
    except gdb.error:  # an overloaded name, or FILE:LINE
        addresses = [line.pc for line in gdb.decode_line(text)[1] or ()]
    functions = list(dict.fromkeys(filter(None, map(code.function_at, addresses))))
    if not functions:
        raise UnusableInput(f"`{text}` has no code with debug info.", "It may be inlined everywhere; name its caller.")
    return next((item for item in functions if item.name and item.name in text), functions[0])


def run(argument: str) -> None:
    flags, text = take_flags(argument, "--json")
    print_view(fates(_function(text)), tail_call_lines, flags)
