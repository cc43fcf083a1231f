"""Follows a faulting value back through the frames, to the memory that it was read from."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from .flow import Flow
from .instructions import CALLEE_SAVED, Instruction
from .values import CONSTANT, GUARD, LAST_WRITE, How, Node, State, Value, is_stack_address, plus

_MAX_TOUCHES = 2000
_MAX_EVALUATION_DEPTH = 60
_WORD_MASK = (1 << 64) - 1

ReadNumber = Callable[[int, int], int | None]


class Use(Enum):
    READ = auto()  # memory at this address was read, or faulted
    PASSED = auto()  # it was given to a call that is not followed
    OPERAND = auto()  # it went into a computation


class Touch(NamedTuple):
    """A value that the fault depends on."""

    use: Use
    depth: int  # which activation, from the innermost
    symbol: Value
    address: int | None  # the value itself, where it can be worked out
    loaded: int | None  # for a READ, what was found there
    late: bool  # whether a call had returned in that activation by then
    hops: int  # reads between this and the fault
    exact: bool  # no unfollowed call or branch lies between this and the fault
    optional: bool = False  # it is one of several that may have been chosen
    tested: bool = False  # an optional read of something that the function also compares with zero
    pc: int = 0  # of a read

    @property
    def base(self) -> int | None:
        """The pointer, without the constant offset that the instruction added."""
        return None if self.address is None else (self.address - self.symbol[1]) & _WORD_MASK


class Activation:
    """A function in progress: its code, the instruction that it is at, and the registers that are known."""

    def __init__(self, flow: Flow, instruction: Instruction, registers: dict[str, int], entered_directly: bool) -> None:
        self.flow = flow
        self.instruction = instruction
        self.registers = registers
        # False if a tail call that could not be rebuilt lies between this function and its caller.
        self.entered_directly = entered_directly

    @cached_property
    def state(self) -> State | None:
        return self.flow.state_at(self.instruction.address)


class Tracer:
    def __init__(
        self, activation: Callable[[int], Activation | None], read: ReadNumber, arity: Callable[[int], int]
    ) -> None:
        """`arity` gives, for a call's address, the most argument registers that its callee can use."""
        self._arity = arity
        self.activation = activation
        self._read = read
        self._bindings: dict[int, dict[Node, int]] = {}
        self._evaluated: dict[tuple[int, Node], int | None] = {}

    def _known(self, depth: int) -> dict[Node, int]:
        """The nodes whose value still sits in a register or a stack slot."""
        if depth not in self._bindings:
            known = self._bindings[depth] = {CONSTANT: 0}
            activation = self.activation(depth)
            state = activation.state if activation else None
            if activation is None or state is None:
                return known
            for name, content in activation.registers.items():
                if state.holds(name):
                    known.setdefault(state.values[name][0], content - state.values[name][1])
            for slot, (node, offset) in state.values.items():
                if not isinstance(slot, str) and slot[0] in known and node not in known:
                    word = self._read(known[slot[0]] + slot[1], 8)
                    # A narrow store leaves other bytes in its word.
                    if word is not None and node.how is not How.MIX:
                        known[node] = word - offset
        return self._bindings[depth]

    def passed_in(self, depth: int, register: str) -> Value | None:
        """What the caller of activation `depth` put in a register."""
        callee, caller = self.activation(depth), self.activation(depth + 1)
        if callee and callee.entered_directly and caller and caller.state:
            return caller.state.values[register]
        return None

    def contradicts_caller(self, depth: int, register: str, trusted: Sequence[How]) -> bool:
        """Whether activation `depth` and its caller each kept an argument, with different values.

        A callee may change the caller's variables, so a value counts if it is `trusted` or in a saved register.
        """
        activation, caller, passed = self.activation(depth), self.activation(depth + 1), self.passed_in(depth, register)
        if activation is None or caller is None or caller.state is None or passed is None:
            return False
        saved = (caller.state.values[name][0] for name in CALLEE_SAVED if name in caller.registers)
        if passed[0].how not in trusted and passed[0] not in saved:
            return False
        kept, given = self._known(depth).get(activation.flow.entry[register]), self._known(depth + 1).get(passed[0])
        return kept is not None and given is not None and (kept - given - passed[1]) & _WORD_MASK != 0

    def evaluate(self, depth: int, value: Value, nesting: int = 0) -> int | None:
        node, offset = value
        result = self._known(depth).get(node)
        if result is None and nesting < _MAX_EVALUATION_DEPTH:
            if (depth, node) not in self._evaluated:
                self._evaluated[depth, node] = None  # a value that depends on itself stays unknown
                self._evaluated[depth, node] = self._compute(depth, node, nesting + 1)
            result = self._evaluated[depth, node]
        return None if result is None else (result + offset) & _WORD_MASK

    def _compute(self, depth: int, node: Node, nesting: int) -> int | None:
        if node.how is How.ENTRY:
            passed = self.passed_in(depth, node.register)
            return self.evaluate(depth + 1, passed, nesting) if passed else None
        if node.how not in (How.LOAD, How.SUM, How.EITHER):
            return None
        parts = [self.evaluate(depth, source, nesting) for source in node.sources]
        known = [part for part in parts if part is not None]
        if not known or len(known) < len(parts):
            return None
        if node.how is How.LOAD:
            return self._read(known[0], node.size)
        if node.how is How.SUM:
            return known[0] + node.scale * known[1]
        return known[0] if len(set(known)) == 1 else None

    def replays(self, depth: int, trail: Sequence[Touch]) -> bool:
        """Whether memory still holds what the interrupted activation `depth` has read since it last wrote."""
        for touch in trail:
            node = touch.symbol[0]
            if touch.depth == depth and touch.exact and not touch.optional and self._is_fresh_load(depth, node):
                source = self.evaluate(depth, node.sources[0])
                found = None if source is None else self._read(source, node.size)
                if source is not None and (found is None or (node.size == 8 and touch.base not in (None, found))):
                    return False
        return True

    def _is_fresh_load(self, depth: int, node: Node) -> bool:
        """Whether no call or store can have changed what it read, or the pointers that say where."""
        activation = self.activation(depth)
        last_write = activation.state.values[LAST_WRITE] if activation and activation.state else None
        for _ in range(_MAX_EVALUATION_DEPTH):
            if node.how is not How.LOAD or node.last_write != last_write:
                break
            node = node.sources[0][0]
            if node in self._known(depth):
                return node is not CONSTANT  # which may be a slot's old value, from before a call wrote to it
        return False

    def guard(self, depth: int) -> list[tuple[Use, Value]]:
        activation = self.activation(depth)
        return [(Use.OPERAND, activation.state.values[GUARD])] if activation and activation.state else []

    def trace(self, depth: int, seeds: Sequence[tuple[Use, Value]], last: int, exact: bool = True) -> list[Touch]:
        """Everything that `seeds` in activation `depth` were made from, out to activation `last`."""
        activation = self.activation(depth)
        late = bool(activation and activation.state and activation.state.after_call)
        pending = deque(Touch(use, depth, value, None, None, late, 0, exact) for use, value in seeds)
        touches: dict[tuple[Use, int, Value], Touch] = {}
        while pending and len(touches) < _MAX_TOUCHES:
            touch = pending.popleft()
            if touch[:3] not in touches:
                address = touch.address if touch.address is not None else self.evaluate(touch.depth, touch.symbol)
                touch = touches[touch[:3]] = touch._replace(address=address)
                pending.extend(item for item in self._behind(touch) if item.depth <= last)
            elif touch.late:  # read on one path before a call, and on another after it
                touches[touch[:3]] = touches[touch[:3]]._replace(late=True)
        return list(touches.values())

    def _behind(self, touch: Touch) -> list[Touch]:
        (node, offset), depth = touch.symbol, touch.depth
        fresh = touch._replace(address=None, loaded=None)
        if node.how is How.ENTRY:
            passed, caller = self.passed_in(depth, node.register), self.activation(depth + 1)
            if not passed or not caller or not caller.state:
                return []
            if touch.base is not None:
                self._known(depth + 1).setdefault(passed[0], touch.base - passed[1])
            late = touch.late or caller.state.after_call
            return [touch._replace(depth=depth + 1, symbol=plus(passed, offset), late=late)]
        if is_stack_address(touch.symbol) and touch.use is not Use.OPERAND:
            owner = self.activation(depth)
            held = owner.flow.machine.slot(owner.state, touch.symbol) if owner and owner.state else None
            return [fresh._replace(use=Use.OPERAND, symbol=held, hops=max(touch.hops - 1, 0))] if held else []
        if node.how is How.LOAD:
            loaded = touch.base if touch.base is not None else self.evaluate(depth, (node, 0))
            hops = touch.hops + 1
            owner = self.activation(depth)
            tested = touch.optional and owner is not None and node.sources[0] in owner.flow.machine.tested
            return [
                Touch(
                    Use.READ,
                    depth,
                    node.sources[0],
                    None,
                    loaded,
                    node.after_call,
                    hops,
                    touch.exact,
                    touch.optional,
                    tested,
                    node.pc,
                )
            ]
        if node.how is How.EITHER:
            # Around a loop the offset would grow without end.
            choices = (
                plus(source, offset) if source[0] is not node and abs(offset) < 4096 else source
                for source in node.sources
            )
            return [fresh._replace(symbol=choice, optional=True) for choice in choices if choice[0] is not node]
        if node.how is How.CALL:
            given = (value for argument in node.arguments[: self._arity(node.pc)] for value in argument)
            return [fresh._replace(use=Use.PASSED, symbol=value, exact=False) for value in given]
        if node.how is How.SUM and touch.use is not Use.OPERAND:
            return [fresh._replace(use=Use.PASSED, symbol=source) for source in node.sources]
        return [fresh._replace(use=Use.OPERAND, symbol=source) for source in node.sources]
