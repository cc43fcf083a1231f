"""AArch64 instructions, rewritten as the x86-64 ones that have the same data flow.

Each four-byte instruction becomes up to four steps at consecutive addresses, with its memory access first.
Registers take the names of those that have the same role in the other calling convention.
"""

from __future__ import annotations

import re

from .instructions import ARGUMENT_REGISTERS, Instruction, Memory, Operand, Register

_ROLES = {
    **dict(zip((f"x{number}" for number in range(6)), ARGUMENT_REGISTERS, strict=True)),
    **{"x19": "rbx", "x20": "r12", "x21": "r13", "x22": "r14", "x23": "r15", "x29": "rbp", "sp": "rsp"},
    **{"x8": "rax", "x9": "r10", "x10": "r11"},
}
REAL_NAMES = {role: name for name, role in _ROLES.items()}

_OPERAND = re.compile(r"\[[^]]*\]!?|\{[^}]*\}|[^,\s][^,]*")
_COMPARISONS = ("cmp", "cmn", "tst", "ccmp", "ccmn", "fcmp")
_TESTS_AND_JUMPS = ("cbz", "cbnz", "tbz", "tbnz")

Steps = list[tuple[str, tuple[Operand, ...]]]


def _operand(text: str) -> Operand:
    if re.fullmatch(r"#?-?(0x[0-9a-f]+|\d+)", text):
        value = int(text.lstrip("#"), 0)
        return value - (1 << 64) if value >= 1 << 63 else value
    if text in ("xzr", "wzr") or not re.match(r"sp$|[xwqdsbhv]\d", text):
        return 0
    if text[0] in "xw" or text == "sp":
        name = text.replace("w", "x")
        return Register(_ROLES.get(name, name), 4 if text[0] == "w" else 8)
    return Register(f"xmm{text[1:].partition('.')[0]}", 16 if text[0] in "qv" else 8)


def _transfer(mnemonic: str, texts: list[str]) -> Steps:
    """A load or a store of one register or a pair, with its base updated before or after."""
    at = next(index for index, text in enumerate(texts) if text.startswith("["))
    base, offset = [*map(_operand, texts[at].strip("[]!").split(", ")), 0][:2]
    if not isinstance(base, Register):
        return []
    index, displacement = (
        (offset.name, 0) if isinstance(offset, Register) else (None, offset if isinstance(offset, int) else 0)
    )
    steps: Steps = []
    for number, text in enumerate(texts[:at]):
        register, size = _operand(text), {"q": 16, "w": 4, "s": 4}.get(text[0], 8)
        memory = Memory(displacement + number * size, base.name, index)
        move = "movups" if size == 16 else "mov" if size == 8 else "movl"
        if mnemonic.startswith("st") or register:
            steps.append((move, (register, memory) if mnemonic.startswith("st") else (memory, register)))
    if mnemonic.startswith("ld") and _operand(texts[0]) == base:
        steps.reverse()  # the base has to last until the second load
    moved = displacement if texts[at].endswith("!") else _operand(texts[at + 1]) if texts[at + 1 :] else 0
    return steps + [("add", (moved, base))] * bool(moved)


def _steps(mnemonic: str, texts: list[str]) -> Steps:
    operands = tuple(map(_operand, texts))
    if mnemonic.startswith(("ld", "st")) and any(text.startswith("[") for text in texts):
        return _transfer(mnemonic, texts)
    if mnemonic in _TESTS_AND_JUMPS:
        return [("test", (operands[0], operands[0])), ("jne", ())]
    if mnemonic in ("b", "bl", "br", "blr") or mnemonic.startswith("b."):
        verb = "call" if mnemonic.startswith("bl") else "jne" if "." in mnemonic else "jmp"
        return [(verb, operands if mnemonic in ("br", "blr") else ())]
    if mnemonic.startswith(_COMPARISONS):
        return [("cmp", (operands[1], operands[0]))]
    if not operands or not isinstance(operands[0], Register):
        return [({"ret": "ret", "brk": "ud2"}.get(mnemonic, "nop"), ())]
    result, sources = operands[0], operands[1:]
    if mnemonic in ("mov", "adrp", "adr", "fmov"):
        return [("mov", (sources[0], result))]
    if mnemonic in ("add", "sub") and len(sources) == 2 and result.size == 8 and isinstance(sources[0], Register):
        if isinstance(sources[1], int):
            return [("lea", (Memory(sources[1] * (1 if mnemonic == "add" else -1), sources[0].name), result))]
        if mnemonic == "add" and isinstance(sources[1], Register):
            return [("lea", (Memory(0, sources[0].name, sources[1].name), result))]
    return [("set" if mnemonic.startswith("cs") else "cvt", (*sources, result))]  # these only write their result


def parse(address: int, length: int, assembly: str) -> list[Instruction]:
    text, _, symbol = assembly.partition("//")[0].partition(" <")
    mnemonic, _, rest = text.strip().replace("\t", " ").partition(" ")
    texts = [item.strip() for item in _OPERAND.findall(rest)]
    steps = _steps(mnemonic, texts)[:length] or [("nop", ())]
    found = []
    for index, (verb, operands) in enumerate(steps):
        is_direct = verb.startswith(("j", "call")) and not operands
        size = length - index if index == len(steps) - 1 else 1
        target = int(texts[-1], 16) if is_direct else None
        found.append(Instruction(address + index, size, verb, operands, target, symbol.rstrip().removesuffix(">")))
    return found
