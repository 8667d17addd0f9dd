"""cachehooks session"""

from __future__ import annotations

from itertools import chain

import click

from cachehooks.breakdown.steps import steps_of
from cachehooks.cli.output import json_option, limit_option, print_json_ending_in, print_lines, settings_or_defaults
from cachehooks.cli.reading import price_book, price_option, read_ledger, without_exports
from cachehooks.ledger.listings import broken_in, miss_rows
from cachehooks.ledger.load import CALLS_AND_ITEMS, Scope
from cachehooks.ledger.tally import tally_ledger, usage_of
from cachehooks.render.layout import paint, wrap
from cachehooks.render.listings import broken_lines, miss_lines
from cachehooks.render.names import SessionNames
from cachehooks.render.session import step_lines, total_lines
from cachehooks.system.json_text import fields_of
from cachehooks.transcript.calls import main_thread
from cachehooks.transcript.find import find_session, resolve


@click.command()
@click.argument("name", metavar="[SESSION]", required=False)
@limit_option
@price_option
@json_option
def session(name: str | None, limit: int | None, price_as: str | None, as_json: bool) -> None:
    """One session's main thread, call by call: its cost, what entered, and the misses."""
    session_id, path = find_session(name)
    whole = without_exports(read_ledger([path], Scope(), CALLS_AND_ITEMS))
    book = price_book(settings_or_defaults(), price_as)
    ledger = whole._replace(transcripts=[t for t in whole.transcripts if t.path == resolve(path)])
    has_main_thread = any(not t.is_subagent and main_thread(t.calls) for t in ledger.transcripts)
    subagents = usage_of(tally for tally in tally_ledger(whole, book) if tally.subagent and has_main_thread)
    for transcript in ledger.transcripts:
        transcript.keep(main_thread(transcript.calls) or transcript.calls)
        session_id = transcript.session_id
    totals, misses = usage_of(tally_ledger(ledger, book)), miss_rows(ledger, book)
    shown = min(limit or totals.calls, totals.calls)
    steps = (step for transcript in ledger.transcripts for step in steps_of(transcript, book, totals.calls - shown))
    if as_json:
        calls = ({"number": step.number, **fields_of(step.row), "entered": step.entered} for step in steps)
        fields = {"session_id": session_id, "totals": totals, "subagents": subagents, "misses": misses}
        print_json_ending_in(fields, "calls", calls)
    elif shown:
        title = [paint(line, "bold") for line in wrap(f"{session_id[:8]} {SessionNames(ledger).of(session_id)}")]
        told = ["", *miss_lines(misses, 1 if shown < totals.calls else None)] if misses else []
        broken = broken_lines(broken_in(ledger, book))
        print_lines(chain(broken, title, step_lines(steps), told, total_lines(totals, subagents, shown)))
    else:
        click.echo("This session has made no call yet.")
