"""cachehooks report --html"""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from cachehooks.errors import UserError
from cachehooks.ledger.figures import Summary
from cachehooks.ledger.load import Ledger
from cachehooks.ledger.study_rule import apply_study_rule
from cachehooks.ledger.summary import summarise
from cachehooks.pricing.book import PriceBook
from cachehooks.settings.schema import Settings
from cachehooks.text import plain


class PageOptions(NamedTuple):
    """What `report` was asked for. The filters are in `ledger.scope`."""

    target: Path
    paths: Sequence[str]
    top: int
    rule: str
    price_as: str | None
    as_json: bool
    with_paths: bool  # the user asked for paths within projects


def write_page(ledger: Ledger, book: PriceBook, settings: Settings, options: PageOptions) -> Summary:
    """Also called when no call matches. Returns the summary, for --json."""
    html, whatif = options.target, None
    if html.suffix == ".jsonl":
        raise UserError(f"--html would overwrite {plain(str(html))}. Name the page first: --html report.html PATH.")
    if ledger.transcripts:
        from cachehooks.whatif.compare import compare_policies
        from cachehooks.whatif.replay import Parameters

        whatif = compare_policies(ledger, book, Parameters(settings, time.time()))
    if options.rule == "study":
        apply_study_rule(ledger)
    summary = summarise(ledger, book, None)
    if whatif:
        from cachehooks.render.html import render_page

        html.write_text(render_page(summary, whatif, ledger), encoding="utf-8", errors="replace")
        click.echo(f"Wrote {plain(str(html))}", err=options.as_json)
    return summary
