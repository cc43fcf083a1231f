"""What each instruction does to the symbolic state. Anything unknown mixes its inputs into its output."""

from __future__ import annotations

from typing import NamedTuple

from ..names import keeps_registers
from .instructions import ARGUMENT_REGISTERS, GENERAL_REGISTERS, Instruction, Memory, Operand, Register
from .values import (
    CONSTANT,
    FLAGS,
    GUARD,
    LAST_CALL,
    LAST_WRITE,
    ZERO,
    How,
    Location,
    Node,
    State,
    Value,
    is_stack_address,
    plus,
)

_WORD_MOVES = frozenset({"mov", "movq", "movabs", "vmovq", "movsd", "movlps", "movlpd"})
_VECTOR_MOVES = ("movap", "movup", "movdq", "vmovap", "vmovup", "vmovdq")
_NO_EFFECT = ("nop", "endbr", "ret", "prefetch", "vzero", "int3", "ud2", "hlt", "pause", "mfence")
# Registers that an instruction writes without naming them as its destination.
_IMPLICIT = {
    "cltd": ("rdx",),
    "cqto": ("rdx",),
    "cltq": ("rax",),
    "cwtl": ("rax",),
    "cmpxchg": ("rax",),
    "stos": ("rdi", "rcx"),
    "movsq": ("rdi", "rsi", "rcx"),
    "movsb": ("rdi", "rsi", "rcx"),
}
_COMPARISONS = ("cmp", "test", "ucomi", "comi", "bt", "vucomi", "vcomi")
_OVERWRITES = ("mov", "vmov", "cvt", "vcvt", "set", "lea", "pshuf", "bsf", "bsr", "tzcnt", "lzcnt", "popcnt")
_RESULT_REGISTERS = ("rax", "rdx", "xmm0", "xmm0+", "xmm1")
_SUFFIX_SIZES = {"b": 1, "w": 2, "l": 4}
_OBJECT_REACH = 256  # how far past an address that it was given a callee is taken to write


class Convention(NamedTuple):
    """What a call does to the registers."""

    result: str
    written: tuple[str, ...]


C_X86 = Convention("rax", _RESULT_REGISTERS)
C_AARCH64 = Convention("rdi", (*_RESULT_REGISTERS, "rdi", "rsi"))
GO_X86 = Convention("rax", (*_RESULT_REGISTERS, *sorted(set(GENERAL_REGISTERS) - {"rsp", "rbp", "r14"})))


class Machine:
    """Steps states through one function's instructions, keeping one node for each computation."""

    def __init__(self, convention: Convention = C_X86) -> None:
        self._convention = convention
        self.tested: set[Value] = set()  # the addresses whose contents are compared with zero
        self._nodes: dict[tuple[object, ...], Node] = {}

    def node(self, how: How, pc: int, role: object, sources: list[Value]) -> Node:
        key = (how, pc, role)
        if key not in self._nodes:
            self._nodes[key] = Node(how, pc)
        self._nodes[key].sources = sources
        return self._nodes[key]

    def address(self, state: State, pc: int, operand: Memory) -> Value:
        if operand.thread_local:
            return self.node(How.MIX, pc, "thread", []), 0
        base = state.values.get(operand.base, ZERO) if operand.base else ZERO
        if operand.indexed_by:
            return plus(self._sum(pc, base, state.values.get(operand.indexed_by, ZERO), operand.scale), operand[0])
        return plus(base, operand.displacement)

    def _sum(self, pc: int, base: Value, index: Value, scale: int = 1) -> Value:
        if index[0] is CONSTANT:
            return plus(base, index[1] * scale)
        node = self.node(How.SUM, pc, "sum", [base, index])
        node.scale = scale
        return node, 0

    def slot(self, state: State, address: Value) -> Value | None:
        """What a stack slot holds: the last store, or else whatever a call given a nearby address put there."""
        if address in state.values:
            return state.values[address]
        for distance in range(4, _OBJECT_REACH, 4):
            below = state.values.get(plus(address, -distance))
            if below and below[0].how is How.CALL and below[0].register == "slot":
                return self.node(How.MIX, below[0].pc, address, [below]), 0
        return None

    def load(self, state: State, pc: int, address: Value, size: int = 8, lane: int = 0) -> Value:
        if is_stack_address(address) and (held := self.slot(state, address)):
            return held
        node = self.node(How.LOAD, pc, lane, [address])
        node.size, node.after_call, node.last_write = size, state.after_call, state.values[LAST_WRITE]
        return node, 0

    def read(self, state: State, pc: int, operand: Operand, size: int = 8, lane: int = 0) -> Value:
        if isinstance(operand, Register):
            return state.values.get(operand.name + "+" * lane, ZERO)
        if isinstance(operand, Memory):
            return self.load(state, pc, plus(self.address(state, pc, operand), 8 * lane), size, lane)
        return CONSTANT, operand

    def _write(self, state: State, pc: int, operand: Operand, value: Value, lane: int = 0) -> None:
        if isinstance(operand, Register):
            if operand.name == "rsp" and not is_stack_address(value):
                value = self.node(How.FRAME, pc, "rsp", []), 0
            state.values[operand.name + "+" * lane] = value
            if operand.name not in state.fresh:
                state.fresh |= {operand.name}
        elif isinstance(operand, Memory) and is_stack_address(address := self.address(state, pc, operand)):
            state.values[plus(address, 8 * lane)] = value
        else:
            state.values[LAST_WRITE] = CONSTANT, pc

    def arguments(self, state: State) -> list[Value]:
        """The values in the argument registers that a call here seems to use."""
        used = [index for index, name in enumerate(ARGUMENT_REGISTERS) if name in state.fresh]
        count = max(used, default=0) + 1
        if state.after_call:  # nothing is passed straight through, so the arguments have no gaps
            count = next((index for index in range(1, count) if index not in used), count)
        return [state.values[name] for name in ARGUMENT_REGISTERS[:count]]

    def inputs(self, state: State) -> list[list[Value]]:
        """Each argument of a call and, if it points to an object on the stack, the start of that object."""
        found = []
        for value in self.arguments(state):
            slots = (value, plus(value, 8)) if is_stack_address(value) else ()
            found.append([value, *(state.values[slot] for slot in slots if slot in state.values)])
        return found

    def _forget_constants(self, state: State, pc: int, given: list[Value]) -> None:
        """What an object was initialised with says nothing of its fields after a call that was given it."""
        for slot, (node, _) in state.values.items() if given else ():
            if node is not CONSTANT or isinstance(slot, str):
                continue
            if any(slot[0] is start[0] and 0 < slot[1] - start[1] < _OBJECT_REACH for start in given):
                state.values[slot] = self.node(How.LOAD, pc, slot, [slot]), 0

    def _call(self, state: State, pc: int) -> None:
        inputs = self.inputs(state)
        given = [value for value, *_ in inputs if is_stack_address(value)]
        self._forget_constants(state, pc, given)
        # Other caller-saved registers are left alone: GCC's -fipa-ra does keep values in them.
        written: list[Location] = [*given, *self._convention.written]
        for location in written:
            result = self.node(How.CALL, pc, location, [])
            result.arguments, result.after_call = inputs, state.after_call
            result.register = location if isinstance(location, str) else "slot"
            state.values[location] = result, 0
        state.values[LAST_CALL], state.values[LAST_WRITE] = state.values["rax"], (CONSTANT, pc)
        state.fresh = frozenset({self._convention.result})

    def step(self, state: State, instruction: Instruction) -> None:
        pc, _, mnemonic, operands, _, _ = instruction
        values = state.values
        if mnemonic in _WORD_MOVES and len(operands) == 2 and _size(instruction) >= 8:
            self._write(state, pc, operands[1], self.read(state, pc, operands[0]))
        elif mnemonic.startswith(_VECTOR_MOVES):
            for lane in (0, 1):
                self._write(state, pc, operands[-1], self.read(state, pc, operands[0], lane=lane), lane)
        elif mnemonic == "lea" and isinstance(operands[0], Memory):
            self._write(state, pc, operands[1], self.address(state, pc, operands[0]))
        elif instruction.is_call:
            if not keeps_registers(instruction.symbol):
                self._call(state, pc)
        elif instruction.is_jump:
            if instruction.is_conditional:
                values[GUARD] = values[FLAGS]
        elif mnemonic.startswith("push") and operands:
            pushed = self.read(state, pc, operands[0])
            values["rsp"] = plus(values["rsp"], -8)
            values[values["rsp"]] = pushed
        elif mnemonic in ("pop", "leave"):
            top = values["rsp" if operands else "rbp"]
            self._write(state, pc, operands[0] if operands else Register("rbp", 8), self.load(state, pc, top))
            self._write(state, pc, Register("rsp", 8), plus(top, 8))
        elif mnemonic in ("punpcklqdq", "movlhps", "movhps", "unpcklpd") and isinstance(operands[1], Register):
            self._write(state, pc, operands[1], self.read(state, pc, operands[0]), lane=1)
        elif operands and not mnemonic.startswith(_NO_EFFECT):
            self._compute(state, instruction)
        swapped = operands[:1] if mnemonic in ("xchg", "xadd") else ()
        for name in (*_IMPLICIT.get(mnemonic, ()), *(item.name for item in swapped if isinstance(item, Register))):
            values[name] = self.node(How.MIX, pc, name, [values["rax"]] if not operands else []), 0

    def _compute(self, state: State, instruction: Instruction) -> None:
        pc, _, mnemonic, operands, _, _ = instruction
        size, overwrites = _size(instruction), mnemonic.startswith(_OVERWRITES)
        read = operands[:-1] if overwrites else operands
        inputs = [self.read(state, pc, operand, size) for operand in read]
        if (
            mnemonic.startswith(("test", "cmp"))
            and (operands[0] in (0, operands[-1]))
            and inputs[-1][0].how is How.LOAD
        ):
            self.tested.add(inputs[-1][0].sources[0])
        if mnemonic.startswith(("set", "cmov", "adc", "sbb")):
            inputs.append(state.values[FLAGS])
        if len(operands) == 1 and mnemonic.startswith(("div", "idiv", "mul", "imul")):
            result = self.node(How.MIX, pc, "result", [*inputs, state.values["rax"]]), 0
            state.values["rax"] = state.values["rdx"] = result
            return
        if mnemonic.startswith(("xor", "pxor", "vpxor", "vxor")) and len(operands) > 1 and operands[0] == operands[1]:
            result = ZERO
            self._write(state, pc, operands[-1], ZERO, lane=1)
        elif mnemonic in ("mov", "movl") and isinstance(operands[0], int):
            result = inputs[0]
        elif mnemonic in ("add", "addq") and size == 8:
            result = self._sum(pc, inputs[1], inputs[0])
        elif mnemonic in ("sub", "subq") and size == 8 and isinstance(operands[0], int):
            result = plus(inputs[1], -operands[0])
        elif mnemonic.startswith("cmov"):
            result = self.node(How.EITHER, pc, "result", inputs[:2]), 0
        else:
            result = self.node(How.MIX, pc, "result", inputs), 0
        if not overwrites and not mnemonic.startswith("cmov"):
            state.values[FLAGS] = result
        if not mnemonic.startswith(_COMPARISONS):
            self._write(state, pc, operands[-1], result)


def _size(instruction: Instruction) -> int:
    """How many bytes an instruction reads."""
    mnemonic = instruction.mnemonic
    if mnemonic.startswith(("movz", "movs")) and len(mnemonic) == 6:
        return _SUFFIX_SIZES.get(mnemonic[4], 8)
    for operand in instruction.operands:
        if isinstance(operand, Register):
            return min(operand.size, 8)
    return _SUFFIX_SIZES.get(mnemonic[-1], 8)
