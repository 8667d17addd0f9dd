"""cachehooks export"""

from __future__ import annotations

import contextlib
import csv
import io
import sys
from pathlib import Path

import click
import orjson
from msgspec.structs import astuple

from cachehooks.cli.output import settings_or_defaults
from cachehooks.cli.reading import price_book, price_option, reads_ledger
from cachehooks.errors import UserError
from cachehooks.ledger.figures import CallRow
from cachehooks.ledger.listings import call_rows
from cachehooks.ledger.load import Ledger
from cachehooks.system.files import read_bytes
from cachehooks.system.json_text import fields_of
from cachehooks.text import plain

OUTSIDE_TEXT = ("message_id", "session_id", "project", "model", "client_version")
FORMULA_STARTS = ("=", "+", "-", "@")


def _defused(row: CallRow, for_spreadsheet: bool) -> CallRow:
    for column in OUTSIDE_TEXT:
        text = plain(getattr(row, column))
        setattr(row, column, f"'{text}" if for_spreadsheet and text.lstrip().startswith(FORMULA_STARTS) else text)
    return row


@click.command()
@reads_ledger()
@click.option(
    "--format", "layout", type=click.Choice(["csv", "jsonl"]), help="Default: by --output's ending, else csv."
)
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Default: standard output.")
@price_option
def export(ledger: Ledger, layout: str | None, output: Path | None, price_as: str | None) -> None:
    """One row per call, with no conversation text."""
    book = price_book(settings_or_defaults(), price_as)
    if output and output.suffix == ".jsonl" and read_bytes(str(output))[:14] not in (b"", b'{"message_id":'):
        raise UserError(f"{plain(str(output))} exists and is no export; it may be a transcript. Choose another name.")
    as_csv = (layout or ("jsonl" if output and output.suffix in (".jsonl", ".ndjson") else "csv")) == "csv"
    rows = (_defused(row, as_csv) for transcript in ledger.transcripts for row in call_rows(transcript, book))
    with output.open("wb") if output else contextlib.nullcontext(sys.stdout.buffer) as stream:
        if as_csv:
            text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
            writer = csv.writer(text, lineterminator="\n")
            writer.writerow(CallRow.__struct_encode_fields__)
            writer.writerows(map(astuple, rows))
            text.detach()
        else:
            stream.writelines(orjson.dumps(fields_of(row), option=orjson.OPT_APPEND_NEWLINE) for row in rows)
        stream.flush()
