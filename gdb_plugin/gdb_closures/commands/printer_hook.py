"""Decides which values get our printer. GDB asks about every value that it prints, so this imports nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import gdb

Children = Iterator[tuple[str, object]]

_NAMED = (
    "std::function<",
    "std::__1::function<",
    "std::move_only_function<",
    "std::copyable_function<",
    "std::function_ref<",
    "std::packaged_task<",
    "std::__1::packaged_task<",
    "std::_Bind<",
    "std::_Bind_front<",
    "std::__1::__bind<",
    "std::__1::__bind_front_t<",
    "std::coroutine_handle<",
    "std::__n4861::coroutine_handle<",
    "std::__1::coroutine_handle<",
    "boost::function<",
)
_ABSEIL = ("AnyInvocable", "FunctionRef")  # inside a namespace named for its release
_MAX_TEXTS = 1 << 14  # GDB asks about a child soon after it is handed out
_texts_handed_out: dict[str, None] = {}


def _may_be_callable(kind: gdb.Type) -> bool:
    if kind.code != gdb.TYPE_CODE_STRUCT:
        return False
    name = kind.name
    if name is None:
        fields = [field.name or "" for field in kind.fields()]
        return all(field.startswith("__") for field in fields) or str(kind).removeprefix("const ").startswith("class")
    if name.startswith("absl::"):
        return name.partition("<")[0].endswith(_ABSEIL)
    return name.startswith(_NAMED)


def _in_backtrace() -> bool:
    """GDB 13 and later say when they are printing a frame's arguments."""
    return hasattr(gdb, "print_options") and bool(gdb.print_options().get("summary"))


class _Text:
    """GDB/MI turns a child that is a Python string into an array of char, and would show its length alone."""

    def __init__(self, text: str) -> None:
        self._text = text

    def to_string(self) -> str:
        return self._text

    @staticmethod
    def remember(text: str) -> None:
        _texts_handed_out[text] = _texts_handed_out.pop(text, None)
        if len(_texts_handed_out) > _MAX_TEXTS:
            del _texts_handed_out[next(iter(_texts_handed_out))]

    @classmethod
    def of(cls, array: gdb.Value) -> _Text | None:
        # Not told by its address: asking for that makes GDB call malloc in the program.
        if (
            not _texts_handed_out
            or array.is_lazy
            or array.type.strip_typedefs().target().name != "char"
            or array.is_optimized_out
        ):
            return None
        text = array.string(errors="replace")
        return cls(text) if text in _texts_handed_out else None


class _Printer:
    def __init__(self, value: gdb.Value) -> None:
        self._value = value
        self._children: list[tuple[str, object]] | None = None

    def to_string(self) -> str | None:
        self._children = []
        if _in_backtrace():
            return "..."
        from .printer import view

        summary, children = view(self._value)
        self._children = list(children)
        return summary

    @property
    def children(self) -> Callable[[], Children]:
        """`print` asks for the summary first. GDB/MI does not, and shows none for a value that has children."""
        if self._children is None:
            summary = self.to_string()
            captures: list[tuple[str, object]] = self._children or []
            self._children = [("[callable]", summary), *captures] if summary and captures else captures
            for text in (child for _, child in self._children if isinstance(child, str)):
                _Text.remember(text)
        if not (listed := self._children):
            raise AttributeError("children")
        return lambda: iter(listed)


class Lookup:
    name = "closure-forensics"
    subprinters = None

    def __init__(self) -> None:
        self.enabled = True

    def __call__(self, value: gdb.Value) -> _Printer | _Text | None:
        kind = value.type.strip_typedefs()
        if kind.code == gdb.TYPE_CODE_ARRAY:
            return _Text.of(value)
        if kind.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
            return None  # GDB asks again for the referent
        if kind.code == gdb.TYPE_CODE_FUNC:  # Go's func types are typedefs, named `func(...)` or `package.Name`
            name = value.type.name or ""
            return _Printer(value) if name.startswith("func(") or "." in name else None
        return _Printer(value) if _may_be_callable(kind) else None
