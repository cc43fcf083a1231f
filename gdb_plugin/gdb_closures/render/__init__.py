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
    if format == "html":
        from .html import as_html

        return as_html(report)
    if format == "markdown":
        from .markdown import as_markdown

        return as_markdown(report)
    from .text import as_text

    return as_text(report, style)
