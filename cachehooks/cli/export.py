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
from cachehooks.cli.reading import paths_option, price_book, price_option, reads_ledger
from cachehooks.errors import UserError
from cachehooks.ledger.export_files import FORMULA_STARTS, is_export
from cachehooks.ledger.figures import CallRow
from cachehooks.ledger.listings import call_rows, without_file_names
from cachehooks.ledger.load import Ledger, Needs
from cachehooks.system.files import stamp
from cachehooks.system.json_text import fields_of
from cachehooks.text import counted, plain

OUTSIDE_TEXT = ("message_id", "session_id", "project", "model", "client_version", "label", "agent")
MISS_TEXT = ("miss_evidence", "miss_subject")


def _defused(row: CallRow, for_spreadsheet: bool) -> CallRow:
    for column in OUTSIDE_TEXT + MISS_TEXT if row.miss_cause else OUTSIDE_TEXT:
        text = plain(getattr(row, column))
        setattr(row, column, f"'{text}" if for_spreadsheet and text.lstrip().startswith(FORMULA_STARTS) else text)
    return row


@click.command()
@reads_ledger(Needs(calls=True))
@click.option(
    "--format", "layout", type=click.Choice(["csv", "jsonl"]), help="Default: by --output's ending, else csv."
)
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Default: standard output.")
@click.option("--label", metavar="NAME", default="", help="Who or which machine; reports total by it.")
@paths_option
@price_option
def export(
    ledger: Ledger, layout: str | None, output: Path | None, label: str, with_paths: bool, price_as: str | None
) -> None:
    """One row per call, with no conversation text."""
    book = price_book(settings_or_defaults(), price_as)
    if output and output.suffix == ".jsonl" and stamp(str(output))[0] and not is_export(str(output)):
        raise UserError(f"{plain(str(output))} exists and is no export; it may be a transcript. Choose another name.")
    for transcript in ledger.transcripts:
        transcript.label = transcript.label or label.strip()
        for miss in () if with_paths else transcript.misses.values():
            miss.why = without_file_names(miss.why)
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
    if output:
        click.echo(plain(f"Wrote {counted(ledger.calls, 'call')} to {output}"), err=True)
