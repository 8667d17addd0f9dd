"""cachehooks report --html"""

from __future__ import annotations

import gc
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from cachehooks.errors import UserError
from cachehooks.ledger.export_files import TABLE_SUFFIXES
from cachehooks.ledger.figures import Summary
from cachehooks.ledger.listings import without_file_names
from cachehooks.ledger.load import Ledger
from cachehooks.ledger.study_rule import apply_study_rule
from cachehooks.ledger.summary import summarise
from cachehooks.pricing.book import PriceBook
from cachehooks.render.page.blocks import blocks_of
from cachehooks.render.page.document import write_document
from cachehooks.render.page.findings import Findings
from cachehooks.render.page.replays import Replays
from cachehooks.render.page.sentences import Request, coverage
from cachehooks.settings.schema import Settings
from cachehooks.text import plain
from cachehooks.whatif.policies import Parameters

INPUT_SUFFIXES = (".jsonl", ".ndjson", *TABLE_SUFFIXES)  # of transcripts and exports


class PageOptions(NamedTuple):
    """What `report` was asked for. The filters are in `ledger.scope`."""

    target: str
    paths: Sequence[str]
    rule: str
    price_as: str | None
    as_json: bool
    with_paths: bool  # the user asked for paths within projects


def write_page(ledger: Ledger, book: PriceBook, settings: Settings, options: PageOptions) -> Summary:
    """Also called when no call matches. Returns the summary, for --json."""
    target, now = Path(options.target), time.time()
    if target.suffix.lower() in INPUT_SUFFIXES:
        raise UserError(f"--html would overwrite {plain(str(target))}. Name the page first: --html report.html PATH.")
    target.parent.stat()  # a mistyped folder fails now, and not after the work
    gc.freeze()  # the scan turned collection off; it is needed from here on, but not for the ledger
    gc.enable()
    replays = Replays(ledger, book, Parameters(settings, now))
    if options.rule == "study":
        apply_study_rule(ledger)
    for transcript in () if options.with_paths else ledger.transcripts:
        for miss in transcript.misses.values():
            miss.why = without_file_names(miss.why)
    summary = summarise(ledger, book, None)
    covered = coverage(ledger, Request(len(options.paths), options.price_as, options.rule, options.with_paths), now)
    blocks = blocks_of(Findings(ledger, book, summary, replays, options.with_paths))
    write_document(target, summary, covered, blocks, now)
    click.echo(f"Wrote {plain(str(target))}", err=options.as_json)
    return summary
