"""Tells a report as text, JSON, Markdown or HTML."""

from __future__ import annotations

from ..codec import to_json
from ..model import Report, masked
from .style import PLAIN, Style


def render(report: Report, format: str = "text", values: bool = False, style: Style = PLAIN) -> str:
    """The one way out for a report, so that no format can forget the masking."""
    report = report if values else masked(report)
    if format == "json":
        return to_json(report)
    from .text import as_text

    return as_text(report, style)
