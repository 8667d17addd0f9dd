"""Printing, and the --json switch."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import click

from cachehooks.settings.load import load
from cachehooks.settings.schema import Settings
from cachehooks.system.json_text import dumps

# JSON may leave these raw, and a terminal acts on them: DEL, the C1 controls, and line and bidi marks.
UNPRINTABLE = "[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]"
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
top_option = click.option("--top", type=click.IntRange(1), default=7, show_default=True, help="Rows in each ranking.")
brief_option = click.option("--brief", is_flag=True, help="The main figures only, with the advice last.")
limit_option = click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the latest N.")


def print_lines(lines: Iterable[str]) -> None:
    click.echo("\n".join(lines))


def print_json(document: Any) -> None:
    click.echo(re.sub(UNPRINTABLE, lambda found: f"\\u{ord(found[0]):04x}", dumps(document, indent=True)))


def settings_or_defaults() -> Settings:
    loaded = load()
    if loaded.complaint:
        click.echo(loaded.complaint, err=True)
    return loaded.settings
