"""cachehooks context"""

from __future__ import annotations

import click

from cachehooks.breakdown.charges import charge_ledger
from cachehooks.breakdown.summary import summarise_charges
from cachehooks.cli.output import json_option, print_json, print_lines, settings_or_defaults
from cachehooks.cli.reading import price_book, price_option, reads_ledger
from cachehooks.ledger.load import Ledger


@click.command()
@reads_ledger(with_items=True)
@click.option("--top", type=click.IntRange(1), default=7, show_default=True, help="Rows in each ranking.")
@click.option("--brief/--full", help="Brief fits one screen.")
@price_option
@json_option
def context(ledger: Ledger, top: int, brief: bool, price_as: str | None, as_json: bool) -> None:
    """What fills the context, and what has carrying it cost?"""
    charges = charge_ledger(ledger, price_book(settings_or_defaults(), price_as))
    breakdown = summarise_charges(charges)
    if as_json:
        print_json(breakdown)
    else:
        from cachehooks.render.context import context_lines

        print_lines(context_lines(breakdown, charges.folders, top, brief))
