"""A place in the user's source."""

import os
from typing import NamedTuple


class Source(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{os.path.basename(self.file)}:{self.line}"


def with_source(function: str, source: Source | None) -> str:
    """A lambda's name may end with its place already."""
    return f"{function} ({source})" if source and not function.endswith(str(source)) else function
