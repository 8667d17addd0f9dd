"""cachehooks report"""

from __future__ import annotations

import time
from pathlib import Path

import click

from cachehooks.cli.output import json_option, print_json, print_lines, settings_or_defaults
from cachehooks.cli.reading import price_book, price_option, reads_ledger, rule_option
from cachehooks.errors import UserError
from cachehooks.ledger.load import Ledger
from cachehooks.ledger.study_rule import apply_study_rule
from cachehooks.ledger.summary import summarise
from cachehooks.text import plain


@click.command()
@reads_ledger()
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Write one offline page to this file.")
@click.option("--top", type=click.IntRange(1), default=7, show_default=True, help="Rows in each ranking.")
@rule_option
@price_option
@json_option
def report(ledger: Ledger, html: Path | None, top: int, rule: str, price_as: str | None, as_json: bool) -> None:
    """Where did the tokens and money go?"""
    settings = settings_or_defaults()
    book, whatif = price_book(settings, price_as), None
    if html and html.suffix == ".jsonl":
        raise UserError(f"--html would overwrite {plain(str(html))}. Name the page first: --html report.html PATH.")
    if html and ledger.transcripts:
        from cachehooks.whatif.compare import compare_policies
        from cachehooks.whatif.replay import Parameters

        whatif = compare_policies(ledger, book, Parameters(settings, time.time()))
    if rule == "study":
        apply_study_rule(ledger)
    summary = summarise(ledger, book, None if html else top)
    if html and whatif:
        from cachehooks.render.html import render_page

        html.write_text(render_page(summary, whatif, ledger), encoding="utf-8", errors="replace")
        click.echo(f"Wrote {plain(str(html))}", err=as_json)
    if as_json:
        print_json(summary)
    elif not html:
        from cachehooks.render.report import report_lines

        print_lines(report_lines(summary, top))
