"""Builds the ledger: transcripts with their own calls and misses, after deduplication and filters."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from cachehooks.errors import UserError
from cachehooks.ledger.export_files import TABLE_SUFFIXES, is_export
from cachehooks.ledger.figures import Problem
from cachehooks.ledger.scanning import Progress, scan_all
from cachehooks.ledger.transcript import Transcript
from cachehooks.system.files import stamp
from cachehooks.system.host import client_version
from cachehooks.system.versions import version_number
from cachehooks.text import folder_name, plain
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import ID_SUFFIX, SHORTEST_API_ID, Call
from cachehooks.transcript.find import SUFFIX, resolve, transcripts_under
from cachehooks.transcript.lineage import Lineage

USAGE_FIELDS = Call.__struct_fields__[Call.__struct_fields__.index("ttl") :]


class Scope(NamedTuple):
    since: float = 0
    until: float = float("inf")
    project: str = ""


class Needs(NamedTuple):
    """What a command will ask the ledger for. It can have all in any case, but for more time or memory."""

    calls: bool = False  # all of them, in this process
    items: bool = False  # these are then indexed in the same pass
    items_up_to: int = 0  # or only if the files have at most so many bytes


EVERYTHING = Scope()
DIGESTS, CALLS_AND_ITEMS = Needs(), Needs(calls=True, items=True)


class Ledger(NamedTuple):
    transcripts: list[Transcript]
    problems: list[Problem]
    files: int
    uncounted_calls: int  # replies that came with no usage
    newest_version: str  # of the client, in any transcript read
    scope: Scope = EVERYTHING

    @property
    def calls(self) -> int:
        return sum(transcript.count for transcript in self.transcripts)


def load_ledger(
    paths: Sequence[str], scope: Scope = EVERYTHING, progress: Progress | None = None, needs: Needs = DIGESTS
) -> Ledger:
    named = list(map(resolve, paths))
    found, folder_errors = transcripts_under(named, also=(*TABLE_SUFFIXES, ".ndjson") if named else ())
    exports = dict.fromkeys(filter(is_export, found) if named else ())
    scanned = [path for path in found if path not in exports and (path.endswith(SUFFIX) or path in named)]
    with_items = needs.items or is_within(scanned, needs.items_up_to)
    entries, failures = scan_all(scanned, progress, with_items, needs.calls)
    problems = [Problem(str(error.filename), str(error.strerror)) for error in folder_errors]
    problems += [Problem(path, reason) for path, reason in failures.items()]
    for path, entry in sorted(entries.items()):
        if entry.scan.unreadable:
            problems.append(Problem(path, "unreadable", len(entry.scan.unreadable), entry.unreadable_lines))
        if entry.scan.unfinished:
            problems.append(Problem(path, "the last line is unfinished", 1))
    transcripts = [Transcript(path, entry) for path, entry in entries.items() if entry.count]
    # A subagent's own file has all of its calls, and a session's progress rows only copies of some.
    transcripts.sort(key=lambda transcript: (not transcript.is_subagent, transcript.seniority))
    for transcript in transcripts:
        if transcript.path in named:  # its parent may not be among the files read
            transcript.explain_again(Lineage(transcript.path))
    counted = _deduplicate(transcripts)
    _name_projects(transcripts)
    if exports:
        transcripts += _from_exports(list(exports), named, transcripts, problems)
    versions = {transcript.version for transcript in transcripts} | {client_version()}
    in_scope = [transcript for transcript in _in_scope(transcripts, scope) if transcript.count]
    files = {transcript.path for transcript in in_scope} if scope.project else entries
    uncounted = {
        key: at
        for path in files
        if path in entries
        for key, at in entries[path].scan.uncounted.items()
        if key not in counted
    }
    uncounted_calls = sum(scope.since <= at < scope.until for at in uncounted.values())
    return Ledger(in_scope, problems, len(found), uncounted_calls, max(versions, key=version_number), scope)


def is_within(paths: Iterable[str], most_bytes: int) -> bool:
    """It stops at the first file that is too much, so that a large history does not pay for the question."""
    return bool(most_bytes) and all(total <= most_bytes for total in accumulate(stamp(path)[0] for path in paths))


def _from_exports(
    paths: list[str], named: list[str], read: list[Transcript], problems: list[Problem]
) -> list[Transcript]:
    """The calls that no transcript has. A transcript takes the label under which its own were exported."""
    from cachehooks.ledger.exports import as_transcripts, identity, read_exports

    records = read_exports(paths, named, problems)
    for transcript in read:
        for call in transcript.calls:
            if record := records.pop(identity(call), None):
                transcript.label = transcript.label or record.origin.label
    return list(as_transcripts(records.values()))


def _is_a_copy(call: Call, original: Call) -> bool:
    """A relay may give one id to the only call of two sessions."""
    return call.at == original.at or len(call.id) >= SHORTEST_API_ID or bool(call.marks & marks.EMBEDDED)


def _deduplicate(transcripts: list[Transcript]) -> Container[str]:
    """Leaves each call to the first transcript that has it, and returns their ids."""
    owners: dict[str, Transcript] = {}
    for transcript in transcripts:
        ids = dict.fromkeys(transcript.ids(), transcript)
        if owners.keys().isdisjoint(ids):
            owners.update(ids)
            continue
        elders = sorted({owners[key] for key in ids if key in owners}, key=attrgetter("seniority"))
        originals = {call.id: call for elder in elders for call in elder.calls}
        for copy in transcript.calls:
            original = originals.get(copy.id)
            if original and not _is_a_copy(copy, original):
                copy.id += ID_SUFFIX + transcript.session_id
            elif original and copy.total > original.total:
                original.marks &= copy.marks | ~marks.UNFINISHED
                for field in USAGE_FIELDS:
                    setattr(original, field, getattr(copy, field))
                owners[copy.id].forget_digest()
        transcript.keep([call for call in transcript.calls if call.id not in owners])
        transcript.explain_again(Lineage(transcript.path, [elder.path for elder in elders]), after=owners)
        owners.update(dict.fromkeys(transcript.ids(), transcript))
    return owners


def _name_projects(transcripts: list[Transcript]) -> None:
    """By its folder's name, with as many folders above as it takes to tell it from the others."""
    folders = {t.session_id: t.folder for t in transcripts if not t.is_subagent}
    for transcript in transcripts:
        transcript.folder = folders.get(transcript.session_id, transcript.folder)
    unnamed = {t.folder: t.folder.replace("\\", "/").rstrip("/").split("/") for t in transcripts}
    names, depth = {}, 0
    while unnamed:
        depth += 1
        endings = Counter(tuple(parts[-depth:]) for parts in unnamed.values())
        for folder, parts in list(unnamed.items()):
            if endings[tuple(parts[-depth:])] == 1 or depth >= len(parts):
                names[folder] = "/".join(unnamed.pop(folder)[-depth:])
    for transcript in transcripts:
        transcript.project = names[transcript.folder]


def _in_scope(transcripts: list[Transcript], scope: Scope) -> list[Transcript]:
    if scope.project and transcripts:
        transcripts = _of_project(transcripts, scope.project)
    if scope.since or scope.until < float("inf"):
        for transcript in transcripts:
            if transcript.count:
                transcript.keep_between(scope.since, scope.until)
    return transcripts


def _of_project(transcripts: list[Transcript], wanted: str) -> list[Transcript]:
    """Exact names first, so that `app` does not also take `app2`."""
    folder, name = os.path.abspath(wanted), wanted.lower()

    def names(transcript: Transcript) -> list[str]:
        stored_under = transcript.path.rpartition(f"{os.sep}projects{os.sep}")[2].partition(os.sep)[0]
        return [
            transcript.project.lower(),
            transcript.folder.lower(),
            stored_under.lower(),
            folder_name(transcript.folder).lower(),
        ]

    matching = (
        [t for t in transcripts if t.folder == folder or name in names(t)]
        or [t for t in transcripts if names(t)[2].endswith(f"-{name}")]
        or [t for t in transcripts if any(name in candidate for candidate in names(t))]
    )
    if not matching:
        raise UserError(f"No project matches '{plain(wanted)}'. `cachehooks report` lists them.")
    return matching
