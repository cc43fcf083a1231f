"""Crash tests: drive a real GDB prompt, and assert on the verdict. See docs/crash-tests.md.

Names are imported on first use, because pytest loads this package's fixtures in every project that has it installed.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .explanation import Explanation
    from .lab import Lab
    from .session import GdbError, GdbSession, GdbTimeout

__all__ = ["Explanation", "GdbError", "GdbSession", "GdbTimeout", "Lab"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{'session' if name.startswith('Gdb') else name.lower()}"), name)
