"""cachehooks context"""

from __future__ import annotations

import time

import click

from cachehooks.breakdown.charges import charge_ledger
from cachehooks.breakdown.headline import Memory
from cachehooks.breakdown.reported import ReportedPrefix
from cachehooks.breakdown.summary import summarise_charges
from cachehooks.cli.output import brief_option, json_option, print_json, print_lines, settings_or_defaults, top_option
from cachehooks.cli.reading import given_paths, price_book, price_option, reads_ledger
from cachehooks.ledger.load import Ledger, Needs


@click.command()
@reads_ledger(Needs(items=True))
@top_option
@brief_option
@price_option
@json_option
def context(ledger: Ledger, top: int, brief: bool, price_as: str | None, as_json: bool) -> None:
    """What fills the context, and what has carrying it cost?"""
    reported = click.get_current_context().find_object(ReportedPrefix)  # given by a slash command
    charges = charge_ledger(ledger, price_book(settings_or_defaults(), price_as), reported)
    breakdown = summarise_charges(charges)
    Memory(ledger, given_paths(), price_as, time.time()).keep(breakdown)
    if as_json:
        print_json(breakdown)
    else:
        from cachehooks.render.context import context_lines

        print_lines(context_lines(breakdown, charges.folders, top, brief))
