"""Printing, and the --json switch."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import click

from cachehooks.settings.load import load
from cachehooks.settings.schema import Settings
from cachehooks.system.json_text import dumps

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def print_lines(lines: Iterable[str]) -> None:
    click.echo("\n".join(lines))


def print_json(document: Any) -> None:
    click.echo(dumps(document, indent=True))


def settings_or_defaults() -> Settings:
    loaded = load()
    if loaded.complaint:
        click.echo(loaded.complaint, err=True)
    return loaded.settings
