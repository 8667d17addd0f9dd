"""cachehooks session"""

from __future__ import annotations

import click

from cachehooks.cli.output import json_option, print_json, print_lines, settings_or_defaults
from cachehooks.cli.reading import read_ledger
from cachehooks.ledger.listings import broken_in, call_rows, miss_rows
from cachehooks.ledger.load import Scope
from cachehooks.pricing.book import PriceBook
from cachehooks.render.listings import broken_lines, call_lines, miss_lines
from cachehooks.system.json_text import fields_of
from cachehooks.transcript.calls import main_thread
from cachehooks.transcript.find import find_session, resolve


@click.command()
@click.argument("name", metavar="[SESSION]", required=False)
@json_option
def session(name: str | None, as_json: bool) -> None:
    """One session's main thread, call by call, with its misses marked."""
    session_id, path = find_session(name)
    ledger, book = read_ledger([path], Scope()), PriceBook(settings_or_defaults())
    rows, number = [], 0
    ledger.transcripts[:] = [transcript for transcript in ledger.transcripts if transcript.path == resolve(path)]
    for transcript in ledger.transcripts:
        transcript.keep(main_thread(transcript.calls) or transcript.calls)
        for row in call_rows(transcript, book):
            number += row.pass_ == "message"
            rows.append((number, row))
    misses = miss_rows(ledger, book)
    if as_json:
        calls = [{"number": number, **fields_of(row)} for number, row in rows]
        print_json({"session_id": rows[0][1].session_id if rows else session_id, "calls": calls, "misses": misses})
    elif rows:
        print_lines(
            [
                *broken_lines(broken_in(ledger, book)),
                *call_lines(rows),
                *(["", *miss_lines(misses, None)] if misses else []),
            ]
        )
    else:
        click.echo("This session has made no call yet.")
