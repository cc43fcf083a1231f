"""The large blocks that glibc's malloc maps one by one. Each starts a page, with IS_MMAPPED set in its size."""

from __future__ import annotations

import struct

from ..mapping import Mapping
from .glibc import HEADER_BYTES, Read
from .place import Place

_PAGE = 4096
_IS_MMAPPED = 2
_MAX_PAGES_BACK = 1024


def mapped_block_at(address: int, mapping: Mapping, read: Read) -> Place | None:
    """Neighbouring blocks share a mapping, so the header is looked for backwards, and then at the mapping's start."""
    pages = range(address - address % _PAGE, mapping.start, -_PAGE)[:_MAX_PAGES_BACK]
    for start in (*pages, mapping.start):
        before, size = struct.unpack("<QQ", read(start, HEADER_BYTES) or bytes(HEADER_BYTES))
        if not before and size % _PAGE == _IS_MMAPPED and address < start + size - _IS_MMAPPED <= mapping.end:
            usable = size - _IS_MMAPPED - HEADER_BYTES
            return Place(
                "heap", "alive", f"in a {usable:,}-byte heap block in use", start=start + HEADER_BYTES, size=usable
            )
    return None
