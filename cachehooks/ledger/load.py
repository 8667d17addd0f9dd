"""Builds the ledger: transcripts with their own calls and misses, after deduplication and filters."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from cachehooks.cache.misses import Miss, explain
from cachehooks.errors import UserError
from cachehooks.ledger.index import Entry
from cachehooks.ledger.scanning import Progress, scan_all
from cachehooks.text import folder_name, plain
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import Call, with_previous
from cachehooks.transcript.find import is_subagent_file, session_id_of, transcripts_under
from cachehooks.transcript.requests import RequestLog

USAGE_FIELDS = Call.__struct_fields__[Call.__struct_fields__.index("ttl") :]
_id = attrgetter("id")


class Scope(NamedTuple):
    since: float = 0
    until: float = float("inf")
    project: str = ""


class Transcript:
    def __init__(self, path: str, entry: Entry) -> None:
        scan = entry.scan
        self.path = path
        self.is_subagent = is_subagent_file(path)
        self.session_id = session_id_of(path, scan.session_id)
        self.folder = scan.folder or os.path.dirname(path)
        self.history = scan.calls  # also those copied from another file or outside the scope
        self.calls = scan.calls
        self.misses = {miss.call_id: miss for miss in entry.misses}
        first = scan.calls[0]
        # Of files that share calls, the original logged their requests, or has their session id, or ended sooner.
        self.seniority = (not first.marks & marks.REQUEST_LOGGED, scan.first_session_id != self.session_id)

    @property
    def project(self) -> str:
        return folder_name(self.folder)

    def keep(self, calls: list[Call]) -> None:
        kept = set(map(_id, calls))
        self.calls, self.misses = calls, {key: miss for key, miss in self.misses.items() if key in kept}

    def missed_calls(self) -> Iterator[tuple[Call, Miss]]:
        if self.misses:
            yield from ((call, self.misses[call.id]) for call in self.calls if call.id in self.misses)

    def pairs(self) -> Iterator[tuple[Call, Call]]:
        """Each own call after the one before it, which may be a copy."""
        own = set(map(_id, self.calls))
        return (pair for pair in with_previous(self.history) if pair[1].id in own)


class Problem(NamedTuple):
    path: str
    reason: str
    lines: int = 0
    line_numbers: Sequence[int] = ()


class Ledger(NamedTuple):
    transcripts: list[Transcript]
    problems: list[Problem]
    files: int


def load_ledger(paths: Sequence[str], scope: Scope = Scope(), progress: Progress | None = None) -> Ledger:  # noqa: B008
    found, folder_errors = transcripts_under(paths)
    entries, failures = scan_all(found, progress)
    problems = [Problem(str(error.filename), str(error.strerror)) for error in folder_errors]
    problems += [Problem(path, reason) for path, reason in failures.items()]
    for path, entry in sorted(entries.items()):
        if entry.scan.unreadable:
            problems.append(Problem(path, "unreadable", len(entry.scan.unreadable), entry.unreadable_lines))
        if entry.scan.unfinished:
            problems.append(Problem(path, "the last line is unfinished", 1))
    transcripts = [Transcript(path, entry) for path, entry in entries.items() if entry.scan.calls]
    transcripts.sort(key=lambda t: (t.seniority, t.history[-1].at, t.path))
    _deduplicate(transcripts)
    folders = {t.session_id: t.folder for t in transcripts if not t.is_subagent}
    for transcript in transcripts:
        transcript.folder = folders.get(transcript.session_id, transcript.folder)
    return Ledger([t for t in _in_scope(transcripts, scope) if t.calls], problems, len(found))


def _deduplicate(transcripts: list[Transcript]) -> None:
    owners: dict[str, Transcript] = {}
    for transcript in transcripts:
        ids = dict.fromkeys(map(_id, transcript.calls), transcript)
        if owners.keys().isdisjoint(ids):
            owners.update(ids)
            continue
        originals = {c.id: c for owner in {owners[key] for key in ids if key in owners} for c in owner.calls}
        for copy in transcript.calls:
            if (original := originals.get(copy.id)) and copy.total > original.total:
                for field in USAGE_FIELDS:
                    setattr(original, field, getattr(copy, field))
        transcript.keep([call for call in transcript.calls if call.id not in owners])
        for previous, call in transcript.pairs():
            if previous.id in owners and (miss := transcript.misses.get(call.id)):
                call.marks |= marks.RESUMED
                logs = RequestLog(owners[previous.id].path), RequestLog(transcript.path)
                miss.cause, miss.evidence = explain(originals[previous.id], call, *logs)
        owners.update(dict.fromkeys(map(_id, transcript.calls), transcript))


def _in_scope(transcripts: list[Transcript], scope: Scope) -> list[Transcript]:
    if scope.project and transcripts:
        transcripts = _of_project(transcripts, scope.project)
    if scope.since or scope.until < float("inf"):
        for transcript in transcripts:
            transcript.keep([call for call in transcript.calls if scope.since <= call.at < scope.until])
    return transcripts


def _of_project(transcripts: list[Transcript], wanted: str) -> list[Transcript]:
    """Exact names first, so that `app` does not also take `app2`."""
    folder, name = os.path.abspath(wanted), wanted.lower()

    def names(transcript: Transcript) -> list[str]:
        stored_under = transcript.path.rpartition(f"{os.sep}projects{os.sep}")[2].partition(os.sep)[0]
        return [transcript.project.lower(), transcript.folder.lower(), stored_under.lower()]

    matching = (
        [t for t in transcripts if t.folder == folder or name in names(t)]
        or [t for t in transcripts if names(t)[2].endswith(f"-{name}")]
        or [t for t in transcripts if any(name in candidate for candidate in names(t))]
    )
    if not matching:
        raise UserError(f"No project matches '{plain(wanted)}'. `cachehooks report` lists them.")
    return matching
