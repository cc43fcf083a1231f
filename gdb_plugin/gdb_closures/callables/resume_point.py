"""Where a suspended coroutine waits: the line of the instruction that stored its present state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..dwarf.entry import Entry
from ..machine.instructions import Memory
from ..machine.values import CONSTANT, is_stack_address
from ..process import code, disassembly
from ..source import Source


def constant_stores(function: Entry) -> Iterator[tuple[int, int, int]]:
    """Each store of a constant outside the stack: its pc, its offset or static address, and the constant."""
    flow = disassembly.flow_of(function)
    for item in flow.instructions if flow else ():
        if item.mnemonic.startswith("mov") and len(item.operands) == 2 and isinstance(item.operands[1], Memory):
            state = flow.state_at(item.address) if flow else None
            if flow and state and not isinstance(item.operands[0], Memory):
                stored = flow.machine.read(state, item.address, item.operands[0])
                address = flow.machine.address(state, item.address, item.operands[1])
                if stored[0] is CONSTANT and not is_stack_address(address):
                    yield item.address, address[1], stored[1]


def line_that_stored(functions: Iterable[Entry], place: int, state: int) -> Source | None:
    """None unless every such store has the same line."""
    stores = (store for function in functions for store in constant_stores(function))
    lines = {code.source_at(pc) for pc, where, value in stores if (where, value) == (place, state)}
    return lines.pop() if len(lines) == 1 else None
