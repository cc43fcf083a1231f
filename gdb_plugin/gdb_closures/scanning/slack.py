"""Whether an object in a heap chunk lies in a container's unused capacity, where destroyed elements linger."""

from __future__ import annotations

import re
import struct

from ..evidence import oracle
from ..process import memory
from . import search

_LIBCXX_DEQUE_BLOCK = 4088  # libc++ keeps no pointers that tell which part of one is in use


def in_unused_capacity(addresses: list[int]) -> set[int]:
    """One more pass over memory finds the pointers to all their chunks."""
    chunks = {address: chunk for address in addresses if (chunk := oracle.heap().chunk_around(address))}
    if not chunks:
        return set()
    pattern = re.compile(b"|".join(re.escape(struct.pack("<Q", chunk.start)) for chunk in set(chunks.values())))
    pointers: dict[int, list[int]] = {}
    for start, data in search.chunks():
        for match in pattern.finditer(data):
            if match.start() % 8 == 0 and not oracle.place_of(start + match.start()).dead:
                pointers.setdefault(int.from_bytes(match[0], "little"), []).append(start + match.start())
    return {
        address
        for address, chunk in chunks.items()
        if (chunk.end - chunk.start) // 64 == _LIBCXX_DEQUE_BLOCK // 64
        or any(_is_unused(position, chunk.start, chunk.end, address) for position in pointers.get(chunk.start, ()))
    }


def _is_unused(position: int, start: int, end: int, address: int) -> bool:
    current, _, second, third, _, next_first, next_last = (
        memory.number(position + 8 * index) or 0 for index in range(-1, 6)
    )
    if start <= second <= third and end - 32 < third <= end:  # a vector: begin, end, end of storage
        return address >= second
    if end - start - 24 <= third < end - start and second <= third:  # libstdc++'s string: text, size, capacity
        return True
    if start <= current <= second and end - 32 < second <= end:  # a deque's iterator: current, first, last
        is_begin = next_last - next_first == second - start
        return address < current if is_begin else address >= current
    return False
