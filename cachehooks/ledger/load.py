"""Builds the ledger: transcripts with their own calls and misses, after deduplication and filters."""

from __future__ import annotations

import os
from collections.abc import Container, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from cachehooks.cache.misses import Miss
from cachehooks.errors import UserError
from cachehooks.evidence import explain
from cachehooks.ledger.figures import Problem
from cachehooks.ledger.index import Entry, Index
from cachehooks.ledger.scanning import Progress, scan_all
from cachehooks.text import folder_name, plain
from cachehooks.transcript.calls import Call, with_previous
from cachehooks.transcript.find import is_subagent_file, session_id_of, transcripts_under
from cachehooks.transcript.lineage import Lineage, seniority
from cachehooks.transcript.session import Session

USAGE_FIELDS = Call.__struct_fields__[Call.__struct_fields__.index("ttl") :]
_id = attrgetter("id")


class Scope(NamedTuple):
    since: float = 0
    until: float = float("inf")
    project: str = ""


EVERYTHING = Scope()


class Transcript:
    def __init__(self, path: str, entry: Entry) -> None:
        scan = entry.scan
        self.path = path
        self.is_subagent = is_subagent_file(path)
        self.session_id = session_id_of(path, scan.session_id)
        self.folder = scan.folder or os.path.dirname(path)
        self.stamp = entry.stamp
        self.endings = {"": scan.main, **scan.sidechains}  # what followed each thread's last call
        self.all_calls = scan.calls  # also those copied from another file or outside the scope
        self.calls = scan.calls
        self.misses = {miss.call_id: miss for miss in entry.misses}
        self.seniority = seniority(path, scan.calls[0], scan.first_session_id, scan.calls[-1])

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
        return (pair for pair in with_previous(self.all_calls) if pair[1].id in own)

    def sessions(self) -> dict[str, Session]:
        """Each thread, whole. The items are read on each call, so that only one transcript's are in memory."""
        items = Index().items(self.path, self.stamp)
        sessions: dict[str, Session] = {}
        for call in self.all_calls:
            if call.thread not in sessions:
                sessions[call.thread] = Session([], items.get(call.thread, []))
            sessions[call.thread].calls.append(call)
        return sessions

    def explain_again(self, lineage: Lineage, after: Container[str] | None = None) -> None:
        """The index explains misses from this file alone, which falls short after a call that a fork copied."""
        for previous, call in self.pairs() if self.misses else ():
            if (miss := self.misses.get(call.id)) and (after is None or previous.id in after):
                miss.cause, miss.evidence = explain(previous, call, lineage)


class Ledger(NamedTuple):
    transcripts: list[Transcript]
    problems: list[Problem]
    files: int


def load_ledger(
    paths: Sequence[str], scope: Scope = EVERYTHING, progress: Progress | None = None, with_items: bool = False
) -> Ledger:
    found, folder_errors = transcripts_under(paths)
    entries, failures = scan_all(found, progress, with_items)
    problems = [Problem(str(error.filename), str(error.strerror)) for error in folder_errors]
    problems += [Problem(path, reason) for path, reason in failures.items()]
    for path, entry in sorted(entries.items()):
        if entry.scan.unreadable:
            problems.append(Problem(path, "unreadable", len(entry.scan.unreadable), entry.unreadable_lines))
        if entry.scan.unfinished:
            problems.append(Problem(path, "the last line is unfinished", 1))
    transcripts = [Transcript(path, entry) for path, entry in entries.items() if entry.scan.calls]
    transcripts.sort(key=attrgetter("seniority"))
    named = set(map(os.path.realpath, paths))
    for transcript in transcripts:
        if transcript.path in named:  # its parent may not be among the files read
            transcript.explain_again(Lineage(transcript.path))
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
        elders = sorted({owners[key] for key in ids if key in owners}, key=attrgetter("seniority"))
        originals = {call.id: call for elder in elders for call in elder.calls}
        for copy in transcript.calls:
            if (original := originals.get(copy.id)) and copy.total > original.total:
                for field in USAGE_FIELDS:
                    setattr(original, field, getattr(copy, field))
        transcript.keep([call for call in transcript.calls if call.id not in owners])
        transcript.explain_again(Lineage(transcript.path, [elder.path for elder in elders]), after=owners)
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
