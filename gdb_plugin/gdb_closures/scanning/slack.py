"""Which part of a heap chunk is in use. Destroyed objects linger in a container's spare capacity."""

from __future__ import annotations

import re
import struct
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ..evidence import oracle
from ..lifetime.glibc import Chunk
from ..mapping import Mapping
from ..process import memory
from . import counts, search

_LIBCXX_DEQUE_BLOCK = 4088


class Claim(NamedTuple):
    """What some container's header says of a chunk. It may be a stale copy of the header."""

    start: int
    end: int
    vouched: bool = False  # the header is unmistakable, and in memory that is known to be alive


def claims_on(chunks: Collection[Chunk], mappings: Iterable[Mapping]) -> dict[Chunk, list[Claim]]:
    """One pass over these mappings finds the pointers to all the chunks."""
    found = {chunk: [Claim(0, 0, True)] * counts.has_expired(chunk.start) for chunk in chunks}
    by_start = {struct.pack("<Q", chunk.start): chunk for chunk in chunks}
    pattern = re.compile(b"|".join(map(re.escape, by_start)))
    for start, data in search.chunks(mappings) if chunks else ():
        for match in (match for match in pattern.finditer(data) if match.start() % 8 == 0):
            position, chunk = start + match.start(), by_start[match[0]]
            claims = list(_claims_at(position, chunk))
            if claims and not (place := oracle.place_of(position)).dead:
                found[chunk] += [claim._replace(vouched=claim.vouched and place.life == "alive") for claim in claims]
    return found


def _words(address: int, count: int) -> list[int]:
    return [memory.number(address + 8 * index) or 0 for index in range(count)]


def _claims_at(position: int, chunk: Chunk) -> Iterator[Claim]:
    start, second, third = _words(position, 3)
    if start <= second <= third and chunk.end - 32 < third <= chunk.end:  # a vector: begin, end, end of storage
        yield Claim(start, second, True)
    elif second <= third and 0 < chunk.end - start - third <= 24 and memory.number(start + second, 1) == 0:
        yield Claim(0, 0)  # libstdc++'s string: text, size, capacity. Much else looks like that.
    for deque in (position - 24, position - 56):  # libstdc++'s: a map and its size, then two iterators
        table, size, begin, first, last, node, end, final, _, final_node = _words(deque, 10)
        if (
            table <= node <= final_node < table + 8 * size
            and first <= begin < last
            and final <= end < final + last - first
        ):
            yield Claim(begin if first == start else start, end if final == start else chunk.end, True)


def may_be_stale(addresses: Iterable[int]) -> set[int]:
    """Those that any header leaves out. libc++'s deque has no pointers that tell which part of a block is in use."""
    chunks = {address: chunk for address in addresses if (chunk := oracle.heap().chunk_around(address))}
    claims = claims_on(set(chunks.values()), search.writable())
    return {
        address
        for address, chunk in chunks.items()
        if (chunk.end - chunk.start) // 64 == _LIBCXX_DEQUE_BLOCK // 64
        or any(not claim.start <= address < claim.end for claim in claims[chunk])
    }
