"""The HTML report: one file that works offline."""

from harness.reporting.html.page import render_html

__all__ = ["render_html"]
