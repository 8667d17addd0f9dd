"""Printing, and the --json switch."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

import click

from cachehooks.settings.load import load
from cachehooks.settings.schema import Settings

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def print_lines(lines: Iterable[str]) -> None:
    click.echo("\n".join(lines))


def print_json(document: Any) -> None:
    import orjson

    try:
        click.echo(orjson.dumps(document, option=orjson.OPT_INDENT_2).decode())
    except TypeError:  # a file name that is not valid Unicode
        click.echo(json.dumps(document, indent=2))


def settings_or_defaults() -> Settings:
    loaded = load()
    if loaded.complaint:
        click.echo(loaded.complaint, err=True)
    return loaded.settings
