"""cachehooks misses"""

from __future__ import annotations

import click

from cachehooks.cli.output import json_option, limit_option, print_json, print_lines, settings_or_defaults
from cachehooks.cli.reading import price_book, price_option, reads_ledger, rule_option
from cachehooks.ledger.listings import broken_in, miss_rows, misses_by_label
from cachehooks.ledger.load import Ledger
from cachehooks.ledger.study_rule import apply_study_rule
from cachehooks.render.listings import broken_lines, miss_lines
from cachehooks.render.names import SessionNames
from cachehooks.text import counted


@click.command()
@reads_ledger()
@limit_option
@rule_option
@price_option
@json_option
def misses(ledger: Ledger, limit: int | None, rule: str, price_as: str | None, as_json: bool) -> None:
    """Each miss, why it happened, and what it cost."""
    if rule == "study":
        apply_study_rule(ledger)
    book = price_book(settings_or_defaults(), price_as)
    rows, broken = miss_rows(ledger, book), broken_in(ledger, book)
    if as_json:
        shown, labels = rows[-limit:] if limit else rows, misses_by_label(rows)
        print_json({"misses": shown, "labels": labels, "broken_caching": broken, "unreadable": ledger.problems})
    elif rows or broken:
        print_lines([*broken_lines(broken), *(miss_lines(rows, limit, SessionNames(ledger)) if rows else [])])
    else:
        click.echo(f"No misses in {counted(ledger.calls, 'call')}.")
