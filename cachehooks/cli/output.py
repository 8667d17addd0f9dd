"""Printing, and the --json switch."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import click

from cachehooks.settings.load import load
from cachehooks.settings.schema import Settings
from cachehooks.system.json_text import dumps

# JSON may leave these raw, and a terminal acts on them: DEL, the C1 controls, and line and bidi marks.
UNPRINTABLE = "[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]"
LINES_AT_ONCE = 1000

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
top_option = click.option("--top", type=click.IntRange(1), default=7, show_default=True, help="Rows in each ranking.")
brief_option = click.option("--brief", is_flag=True, help="The main figures only, with the advice last.")
limit_option = click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the latest N.")


def _batches(items: Iterable[Any]) -> Iterator[list[Any]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, LINES_AT_ONCE)), [])


def print_lines(lines: Iterable[str]) -> None:
    for batch in _batches(lines):
        click.echo("\n".join(batch))


def _printable(json_text: str) -> str:
    return re.sub(UNPRINTABLE, lambda found: f"\\u{ord(found[0]):04x}", json_text)


def print_json(document: Any) -> None:
    click.echo(_printable(dumps(document, indent=True)))


def print_json_ending_in(fields: dict[str, Any], key: str, rows: Iterable[Any]) -> None:
    """The last member is a list too long to hold, with a line for each row."""
    click.echo(_printable(dumps({**fields, key: []}, indent=True)).removesuffix("]\n}"), nl=False)
    for number, batch in enumerate(_batches(rows)):
        click.echo("," * bool(number) + _printable(",".join(f"\n    {dumps(row)}" for row in batch)), nl=False)
    click.echo("\n  ]\n}")


def settings_or_defaults() -> Settings:
    loaded = load()
    if loaded.complaint:
        click.echo(loaded.complaint, err=True)
    return loaded.settings
