"""Aligned columns and wrapped text. Importing a table library would cost a repeat report a third of its time."""

from __future__ import annotations

import os
import re
import shutil
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime

from cachehooks.text import local_time, plain

STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}
WIDEST = 110
NARROWEST_TEXT_COLUMN = 8
ELLIPSIS = "…"


def screen_width() -> int:
    return min(max(shutil.get_terminal_size().columns, 40), WIDEST)


def paint(text: str, style: str) -> str:
    """click.echo takes the codes out again where the output is no terminal."""
    return f"\x1b[{STYLES[style]}m{text}\x1b[0m" if style and not os.environ.get("NO_COLOR") else text


def heading(text: str) -> list[str]:
    return ["", *(paint(line, "bold") for line in wrap(text))]


def wrap(text: str, first: str = "", rest: str | None = None) -> list[str]:
    indent = " " * len(first) if rest is None else rest
    options = {"initial_indent": first, "subsequent_indent": indent}
    return textwrap.wrap(plain(text), screen_width(), break_on_hyphens=False, break_long_words=False, **options)  # type: ignore[arg-type]


def percent(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.1%}"


def when(iso_time: str | None, layout: str = "%Y-%m-%d %H:%M") -> str:
    return local_time(datetime.fromisoformat(iso_time.replace("Z", "+00:00")).timestamp(), layout) if iso_time else "-"


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _fit(text: str, width: int, left: bool) -> str:
    if _cells(text) > width:
        text = text[:width]
        while _cells(text) >= width:
            text = text[:-1]
        text += ELLIPSIS
    padding = " " * (width - _cells(text))
    return text + padding if left else padding + text


def table(header: str, rows: Iterable[Sequence[object]], styles: Sequence[str] = ()) -> list[str]:
    """`header` reads like "name<|note~|count": `<` aligns left, and `~` does too and gives way on a narrow screen."""
    columns = header.split("|")
    body = [[re.sub("[<~]$", "", column) for column in columns], *([plain(str(c)) for c in row] for row in rows)]
    widths = [max(map(_cells, column)) for column in zip(*body)]
    yielding = [n for n, column in enumerate(columns) if column.endswith("~")]
    for _ in range(sum(widths) + 2 * (len(widths) - 1) - screen_width() if yielding else 0):
        widest = max(yielding, key=widths.__getitem__)
        widths[widest] -= widths[widest] > NARROWEST_TEXT_COLUMN
    lefts = [column.endswith(("<", "~")) for column in columns]
    lines = ["  ".join(map(_fit, row, widths, lefts)).rstrip() for row in body]
    return [paint(line, style) for line, style in zip(lines, ["dim", *styles, *[""] * len(lines)])]
