"""Reads an export's rows, also after a spreadsheet has saved it again. What may have lost its meaning is refused."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Container, Iterator
from datetime import datetime, timezone
from itertools import chain, islice
from typing import TextIO

import msgspec

from cachehooks.errors import UserError
from cachehooks.system.files import read_bounded
from cachehooks.text import plain
from cachehooks.transcript.find import has_a_transcripts_name
from cachehooks.transcript.thread import LATEST_TIME

WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)
FORMULA_STARTS = ("=", "+", "-", "@")
REQUIRED = (
    *("message_id", "session_id", "project", "thread", "pass", "at", "model", "input_tokens", "cache_write_tokens"),
    *("cache_write_1h_tokens", "cache_read_tokens", "output_tokens", "context_tokens", "miss_cause", "lost_tokens"),
)
HEADER_WITHIN_LINES, HEAD_BYTES, LARGEST_COUNT = 20, 4096, 10**12
# "1.000" is one or a thousand, and "1.2E+05" has lost digits, so neither is among these.
WHOLE_NUMBER = re.compile(r"(\d{1,3}(?:[, '\u00a0\u202f]\d{3})+|\d+)(?:[.,]00?)?", re.ASCII)
KEEP_AS_TEXT = "Use the file as `cachehooks export` wrote it, or open that column as text."


class NotAnExport(UserError):
    """Some other file, as far as can be seen."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"{plain(path)}: {reason}.")
        self.reason = reason


class Cells:
    """One row, by column. A missing cell is empty."""

    def __init__(self, values: dict[str, str], line: int, path: str) -> None:
        self._values, self._line, self._path = values, line, path

    def refuse(self, column: str, reason: str) -> UserError:
        value = plain(self._values.get(column, ""), 40)
        return UserError(plain(f"{self._path}, line {self._line}: {column} is '{value}', {reason}. {KEEP_AS_TEXT}"))

    def has(self, column: str) -> bool:
        return column in self._values

    def text(self, column: str) -> str:
        text = self._values.get(column, "").strip()
        return text[1:] if text[:1] == "'" and text[1:].lstrip().startswith(FORMULA_STARTS) else text

    def count(self, column: str) -> int:
        text = self._values.get(column, "")
        if not (text.isdigit() and text.isascii() and len(text) < 12):
            found = WHOLE_NUMBER.fullmatch(text.strip()[:40])
            text = re.sub(r"\D", "", found[1]) if found else ""
            if not text or int(text) > LARGEST_COUNT:
                raise self.refuse(column, "which is not plainly a whole number")
        return int(text)

    def decimal(self, column: str) -> float | None:
        """For columns that only refine the others, so one that was reformatted is left out."""
        text = self.text(column)
        return float(text.replace(",", ".")) if re.fullmatch(r"\d{1,9}(\.\d+)?|0,\d+", text, re.ASCII) else None

    def time(self, column: str) -> float:
        """A time with no zone is still in UTC: a spreadsheet drops the Z, and does not convert."""
        text = self.text(column)
        if not text:
            return 0
        try:
            moment = msgspec.convert(text.removesuffix(" UTC"), datetime)
        except msgspec.ValidationError:
            raise self.refuse(column, "which is no ISO 8601 time such as 2026-09-13T14:00:00Z") from None
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)).timestamp()
        return seconds if 0 < seconds < LATEST_TIME else 0


def _head(path: str) -> bytes:
    """Its ASCII letters show whatever the encoding, so that an export in another one can be named as such."""
    return read_bounded(path, HEAD_BYTES).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")


def is_export(path: str) -> bool:
    """Whether it is meant as one. Files that the client named are not even opened."""
    if path.lower().endswith(TABLE_SUFFIXES):
        return True
    if has_a_transcripts_name(path):
        return False
    head = _head(path).lstrip()
    if head.startswith(b"{"):  # a transcript that only quotes the key has a backslash in it
        return b'"cache_write_1h_tokens"' in head.partition(b"\n")[0]
    return b"message_id" in head.lower()


def read_cells(path: str) -> Iterator[Cells]:
    if not os.path.isfile(path):
        raise NotAnExport(path, "not a regular file")
    if path.lower().endswith(WORKBOOK_SUFFIXES):
        raise NotAnExport(path, "it is a workbook; if it holds an export, save it as CSV UTF-8")
    try:
        with open(path, encoding="utf-8-sig", newline="") as file:
            for line, values in _rows(file, path):
                if any(values.get(column, "").strip() for column in ("session_id", "model", "at")):  # not a total
                    yield Cells(values, line, path)
    except UnicodeDecodeError:
        if b"message" not in _head(path).lower():
            raise NotAnExport(path, "it is no export, and not UTF-8 text") from None
        raise UserError(f"{plain(path)} is not UTF-8 text. Save it as CSV UTF-8, or export with -o FILE.") from None
    except csv.Error as error:
        raise UserError(plain(f"{path} is not valid CSV: {error}.")) from None


def _rows(file: TextIO, path: str) -> Iterator[tuple[int, dict[str, str]]]:
    head = list(islice(file, HEADER_WITHIN_LINES))
    if "".join(head).lstrip().startswith("{"):
        yield from _json_rows(chain(head, file), path)
        return
    start = next((number for number, line in enumerate(head) if "message_id" in _column(line)), None)
    if start is None:
        if any(head):
            raise NotAnExport(path, "it is no export, as it has no message_id column")
        return
    reader = csv.reader(chain(head[start:], file), delimiter=max(",;\t|", key=head[start].count), skipinitialspace=True)
    header = list(map(_column, next(reader)))
    _check_columns(header, path)
    width = 1 + max(map(header.index, REQUIRED))
    for cells in reader:
        line = start + reader.line_num
        if any(cells[1:]) and (len(cells) < width or any(cells[len(header) :])):
            raise UserError(plain(f"{path}, line {line}: {len(cells)} cells for {len(header)} columns."))
        if cells and _column(cells[0]) != header[0]:  # files that were joined repeat the header
            yield line, dict(zip(header, cells))


def _json_rows(lines: Iterator[str], path: str) -> Iterator[tuple[int, dict[str, str]]]:
    decode = msgspec.json.Decoder(dict).decode
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                values = decode(line)
            except (msgspec.DecodeError, RecursionError):
                raise UserError(f"{plain(path)}, line {number}: not one whole JSON object.") from None
            _check_columns(values, path)
            yield number, {key: "" if value is None else str(value) for key, value in values.items()}


def _column(name: str) -> str:
    return name.strip().lstrip("\ufeff").lower().replace(" ", "_")


def _check_columns(columns: Container[str], path: str) -> None:
    if missing := [name for name in REQUIRED if name not in columns]:
        raise UserError(f"{plain(path)} lacks a column that an export has: {', '.join(missing)}.")
