"""Wrapped and styled lines. click.echo takes the styles out again where the output is no terminal."""

from __future__ import annotations

import os
import shutil
import textwrap
from datetime import datetime

import click

from cachehooks.text import local_time, plain

WIDEST = 110


def screen_width() -> int:
    return min(max(shutil.get_terminal_size().columns, 40), WIDEST)


def uses_colour() -> bool:
    return not os.environ.get("NO_COLOR")


def paint(text: str, style: str) -> str:
    """`style` is a colour, bold, dim, or empty."""
    if not (style and uses_colour()):
        return text
    if style in ("bold", "dim"):
        return click.style(text, bold=style == "bold" or None, dim=style == "dim" or None)
    return click.style(text, fg=style)


def heading(text: str) -> list[str]:
    return ["", *(paint(line, "bold") for line in wrap(text))]


def wrap(text: str, first: str = "", rest: str | None = None) -> list[str]:
    return textwrap.wrap(
        plain(text),
        screen_width(),
        initial_indent=first,
        subsequent_indent=" " * len(first) if rest is None else rest,
        break_on_hyphens=False,
        break_long_words=False,
    )


def percent(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.1%}"


def when(iso_time: str | None, layout: str = "%Y-%m-%d %H:%M") -> str:
    return local_time(datetime.fromisoformat(iso_time.replace("Z", "+00:00")).timestamp(), layout) if iso_time else "-"
