"""cachehooks report"""

from __future__ import annotations

import time

import click

from cachehooks.breakdown.headline import POINTER, SMALL_HISTORY_BYTES, Memory, add_headline
from cachehooks.cli.output import brief_option, json_option, print_json, print_lines, settings_or_defaults, top_option
from cachehooks.cli.reading import given_paths, paths_option, price_book, price_option, reads_ledger, rule_option
from cachehooks.ledger.figures import Summary
from cachehooks.ledger.load import Ledger, Needs
from cachehooks.ledger.study_rule import apply_study_rule
from cachehooks.ledger.summary import summarise
from cachehooks.ledger.windows import Window, window_report


@click.command()
@reads_ledger(Needs(items_up_to=SMALL_HISTORY_BYTES), passes_window=True)
@click.option("--html", type=click.Path(dir_okay=False), help="Write one offline page to this file.")
@paths_option
@top_option
@brief_option
@rule_option
@price_option
@json_option
def report(
    ledger: Ledger,
    window: Window | None,
    html: str | None,
    with_paths: bool,
    top: int,
    brief: bool,
    rule: str,
    price_as: str | None,
    as_json: bool,
) -> None:
    """Where did the tokens and money go?"""
    settings, paths = settings_or_defaults(), given_paths()
    book = price_book(settings, price_as)
    if html:
        from cachehooks.cli.page import PageOptions, write_page

        summary = write_page(ledger, book, settings, PageOptions(html, paths, rule, price_as, as_json, with_paths))
    else:
        if rule == "study":
            apply_study_rule(ledger)
        summary = summarise(ledger, book, top)
        add_headline(summary, ledger, book, Memory(ledger, paths, price_as, time.time()))
    if window:
        summary.window = window_report(window, ledger, book)
    if as_json:
        print_json(summary)
    elif not html:
        print_lines(_lines(summary, ledger, top, brief))


def _lines(summary: Summary, ledger: Ledger, top: int, brief: bool) -> list[str]:
    from cachehooks.render.names import SessionNames
    from cachehooks.render.report import advice_last, brief_lines, report_lines
    from cachehooks.render.window import window_lines

    names = SessionNames(ledger)
    pointer = "" if all(transcript.is_export for transcript in ledger.transcripts) else POINTER
    if summary.window:
        pointer = pointer.replace("context`", f"context --window {summary.window.name}`")
        return advice_last(window_lines(summary, summary.window, names, top), summary, pointer)
    if brief:
        return advice_last(brief_lines(summary, names, top), summary, pointer)
    return report_lines(summary, names, top, pointer)
