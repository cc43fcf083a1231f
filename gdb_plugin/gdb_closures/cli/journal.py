"""What an unfinished triage has done so far, so that the same command resumes it."""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from .. import __version__
from ..codec import plain, restore
from .triage_job import Result


def _stamp(path: str) -> list[int]:
    with suppress(OSError):
        status = os.stat(path)
        return [status.st_ino, status.st_size, status.st_mtime_ns]
    return []


class Journal:
    """It lives in the user's cache, readable by them alone. Without a writable cache, a run just cannot resume."""

    def __init__(self, *command: object) -> None:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "closure-forensics")
        self._path = folder / f"triage-{hashlib.sha256(ascii((__version__, command)).encode()).hexdigest()[:24]}.jsonl"
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def read(self) -> dict[str, Result]:
        done = {}
        with suppress(OSError), self._path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, TypeError):  # the last line may have been cut short
                    stamp, data = json.loads(line)
                    result = restore(Result, data)
                    if stamp == _stamp(result.core):
                        done[result.core] = result
        return done

    def add(self, result: Result) -> None:
        with suppress(OSError), open(self._path, "a", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write("\n" + json.dumps([_stamp(result.core), plain(result)]))

    def discard(self) -> None:
        with suppress(OSError):
            self._path.unlink()
