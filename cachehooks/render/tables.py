"""Tables, drawn by rich. It takes about 20 ms to load, so import this only where one is drawn."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain, repeat

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from cachehooks.render.layout import screen_width, uses_colour
from cachehooks.text import plain


def label(header: str) -> Column:
    return Column(header, no_wrap=True)


def name(header: str) -> Column:
    """A column that is cut short on a narrow screen."""
    return Column(header, overflow="ellipsis")


def figures(*headers: str) -> list[Column]:
    return [Column(header, justify="right", no_wrap=True) for header in headers]


def make_table(columns: Sequence[Column], rows: Iterable[Sequence[object]], styles: Iterable[str] = ()) -> Table:
    table = Table(*columns, box=None, pad_edge=False, header_style="dim")
    for row, style in zip(rows, chain(styles, repeat(""))):
        table.add_row(*(Text(plain(str(cell)), no_wrap=True) for cell in row), style=style)  # Text takes no markup
    return table


def lines_of(table: Table) -> list[str]:
    """Without the padding at the end of each line."""
    lines = []
    for segments in Console(width=screen_width(), legacy_windows=False).render_lines(table, pad=False):
        while segments and not segments[-1].text.strip():
            segments.pop()
        if segments:
            segments[-1] = segments[-1]._replace(text=segments[-1].text.rstrip())
        lines.append("".join(style.render(text) if style and uses_colour() else text for text, style, _ in segments))
    return lines


def table(columns: Sequence[Column], rows: Iterable[Sequence[object]]) -> list[str]:
    return lines_of(make_table(columns, rows))
