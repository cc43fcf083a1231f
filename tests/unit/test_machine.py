"""The data flow of machine code."""

from hypothesis import given
from hypothesis import strategies as st

from gdb_closures.machine.flow import Flow
from gdb_closures.machine.instructions import Memory, Register, parse
from gdb_closures.machine.trail import Activation, Tracer, Use


def flow_of(*lines):
    return Flow([parse(0x10 + index, 1, line) for index, line in enumerate(lines)])


def reads(flow, registers, memory):
    """The addresses that the last instruction's operand was read through."""
    activation = Activation(flow, flow.instructions[-1], registers, True)
    tracer = Tracer({0: activation}.get, lambda address, size: memory.get(address), lambda pc: 1)
    seeds = [(Use.READ, value) for value in flow.addresses_used(activation.state, activation.instruction)]
    return [touch for touch in tracer.trace(0, seeds, 0) if touch.use is Use.READ]


def test_operands():
    assert parse(0, 5, "mov    -0x18(%rbp,%rax,8),%r9d").operands == (Memory(-0x18, "rbp", "rax", 8), Register("r9", 4))
    assert parse(0x100, 7, "lea    0x20(%rip),%rdi        # 0x127 <f(int, a<b>)>").operands[0] == Memory(0x127)
    assert parse(0, 5, "call   0x1030 <_ZdlPvm@plt>")[4:] == (0x1030, "_ZdlPvm@plt")
    assert parse(0, 3, "notrack jmp *%rax").target is None


def test_a_value_is_followed_through_a_spill():
    flow = flow_of(
        "push %rbp",
        "mov %rsp,%rbp",
        "mov %rdi,-0x8(%rbp)",
        "call 0x99 <g>",
        "mov -0x8(%rbp),%rax",
        "mov 0x10(%rax),%rax",
        "mov 0x4(%rax),%edx",
    )
    found = reads(flow, {"rbp": 0x7000, "rax": 0}, {0x6FF8: 0x5000})
    assert [(touch.address, touch.hops, touch.late) for touch in found] == [(4, 0, True), (0x5010, 1, True)]


def test_a_register_that_a_call_destroyed_is_not_believed():
    flow = flow_of("mov %rdi,%rbx", "call 0x99 <g>", "mov 0x8(%rbx),%rax", "mov (%rax),%rax")
    assert reads(flow, {"rdi": 0xBAD, "rbx": 0x5000, "rax": 0}, {})[1].address == 0x5008


def test_a_pointer_that_was_tested_is_marked():
    flow = flow_of("mov (%rdi),%rax", "test %rax,%rax", "jne 0x14", "mov 0x8(%rdi),%rax", "mov (%rax),%rax")
    assert {touch.address: touch.tested for touch in reads(flow, {"rdi": 0x5000, "rax": 0}, {})[1:] if touch.hops} == {
        0x5000: True,
        0x5008: False,
    }


REGISTERS = st.sampled_from(["%rax", "%rdi", "%rbx", "%rsp", "%rbp", "%eax", "%xmm0"])
OPERANDS = REGISTERS | st.sampled_from(["$0x8", "0x8(%rsp)", "-0x10(%rbp)", "(%rax,%rbx,8)", "%fs:0x28"])
LINES = st.one_of(
    st.builds(
        "{} {},{}".format,
        st.sampled_from(["mov", "add", "sub", "lea", "xor", "cmp", "cmovne", "movups", "odd"]),
        OPERANDS,
        OPERANDS,
    ),
    st.builds("{} {}".format, st.sampled_from(["push", "pop", "call *", "jmp *", "idiv"]), REGISTERS),
    st.builds("{} {:#x}".format, st.sampled_from(["jmp", "jne", "call"]), st.integers(0x10, 0x30)),
    st.sampled_from(["ret", "leave", "cltd"]),
)


@given(st.lists(LINES, max_size=32))
def test_any_code_ends_in_a_bounded_trail(lines):
    flow = flow_of(*lines, "mov (%rax),%rdx")
    assert flow.state_at(flow.instructions[-1].address) is None or 1 <= len(reads(flow, {"rsp": 0x7000}, {})) <= 2000
