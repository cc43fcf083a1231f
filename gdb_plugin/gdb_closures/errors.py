"""The one error that users see."""

import os

DEBUG = bool(os.environ.get("CLOSURE_FORENSICS_DEBUG"))  # let unexpected errors show their tracebacks


class UnusableInput(Exception):
    """Something the user gave cannot be used. Commands catch it once and print it as it is."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


def internal_error(error: Exception) -> UnusableInput:
    return UnusableInput(
        f"closure-forensics could not make sense of this input ({type(error).__name__}: {error}).",
        "If it is not damaged, please report it, with the output under CLOSURE_FORENSICS_DEBUG=1.",
    )
