"""A place in the user's source."""

import os
from typing import NamedTuple


class Source(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{os.path.basename(self.file)}:{self.line}"
