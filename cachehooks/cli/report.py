"""cachehooks report"""

from __future__ import annotations

from pathlib import Path

import click

from cachehooks.cli.output import json_option, print_json, print_lines, settings_or_defaults
from cachehooks.cli.reading import price_book, price_option, reads_ledger, rule_option
from cachehooks.ledger.load import Ledger
from cachehooks.ledger.study_rule import apply_study_rule
from cachehooks.ledger.summary import summarise


@click.command()
@reads_ledger()
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Write one offline page to this file.")
@click.option("--with-paths", is_flag=True, help="Let the page name files within your projects.")
@click.option("--top", type=click.IntRange(1), default=7, show_default=True, help="Rows in each ranking.")
@rule_option
@price_option
@json_option
def report(
    ledger: Ledger, html: Path | None, with_paths: bool, top: int, rule: str, price_as: str | None, as_json: bool
) -> None:
    """Where did the tokens and money go?"""
    settings = settings_or_defaults()
    book = price_book(settings, price_as)
    if html:
        from cachehooks.cli.page import PageOptions, write_page

        paths = click.get_current_context().params["paths"]
        summary = write_page(ledger, book, settings, PageOptions(html, paths, top, rule, price_as, as_json, with_paths))
    else:
        if rule == "study":
            apply_study_rule(ledger)
        summary = summarise(ledger, book, top)
    if as_json:
        print_json(summary)
    elif not html:
        from cachehooks.render.report import report_lines

        print_lines(report_lines(summary, top))
