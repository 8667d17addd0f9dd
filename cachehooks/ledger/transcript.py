"""One file in the ledger, with the calls that count as its own."""

from __future__ import annotations

import os
from collections.abc import Container, Iterator

from cachehooks.cache.clock import prefix_size
from cachehooks.cache.health import Failure
from cachehooks.cache.misses import Miss
from cachehooks.evidence import explain
from cachehooks.ledger.digest import Digest, digest_of
from cachehooks.ledger.index import Entry, Index
from cachehooks.text import folder_name
from cachehooks.transcript.calls import Call, with_previous
from cachehooks.transcript.find import file_stem, is_subagent_file, session_id_of
from cachehooks.transcript.lineage import Lineage, seniority
from cachehooks.transcript.session import Session


class Transcript:
    def __init__(self, path: str, entry: Entry) -> None:
        scan, digest = entry.scan, entry.digest
        first, last = (digest.first, digest.last) if digest else (entry.calls()[0], entry.calls()[-1])
        self.path = path
        self.is_subagent = is_subagent_file(path)
        self.agent = file_stem(path) if self.is_subagent else ""
        self.session_id = session_id_of(path, scan.session_id)
        self.folder = scan.folder or os.path.dirname(path)
        self.project = folder_name(self.folder)
        self.label = ""  # who or which machine, if it was read from an export that says so
        self.is_export = False  # then it has no items
        self.failures = entry.failures
        self.stamp = entry.stamp
        self.endings = {"": scan.main, **scan.sidechains}  # what followed each thread's last call
        self.misses = {miss.call_id: miss for miss in entry.misses}
        self.prefix = prefix_size(first)
        self.version = last.version
        self.seniority = seniority(path, first, scan.first_session_id, last)
        self._entry = entry
        self._kept: list[Call] | None = None
        self._digest = digest if digest and all(group.is_one_day for group in digest.groups) else None

    @property
    def all_calls(self) -> list[Call]:
        """Also those copied from another file or outside the scope."""
        return self._entry.calls()

    @property
    def calls(self) -> list[Call]:
        return self.all_calls if self._kept is None else self._kept

    @property
    def count(self) -> int:
        return self._digest.calls if self._digest else len(self.calls)

    @property
    def digest(self) -> Digest:
        self._digest = self._digest or digest_of(self.calls, self.misses, self.failures, self.prefix)
        return self._digest

    def ids(self) -> list[str]:
        return self._entry.ids() if self._kept is None else [call.id for call in self._kept]

    def forget_digest(self) -> None:
        """After any change to the calls, or to which of them missed."""
        self._digest = None

    def keep(self, calls: list[Call]) -> None:
        kept = {call.id for call in calls}
        self._kept, self.misses = calls, {key: miss for key, miss in self.misses.items() if key in kept}
        self.forget_digest()

    def keep_between(self, since: float, until: float) -> None:
        groups = self.digest.groups
        first_at, last_at = min(group.first_at for group in groups), max(group.last_at for group in groups)
        if last_at < since or first_at >= until:
            self.keep([])
        elif first_at < since or last_at >= until:
            self.keep([call for call in self.calls if since <= call.at < until])

    def missed_calls(self) -> Iterator[tuple[Call, Miss]]:
        if self.misses:
            yield from ((call, self.misses[call.id]) for call in self.digest.notable if call.id in self.misses)

    def failed_calls(self) -> list[tuple[Failure, Call]]:
        by_id = {failure.call_id: failure for failure in self.failures}
        return [(by_id[call.id], call) for call in self.digest.notable if call.id in by_id] if by_id else []

    def pairs(self) -> Iterator[tuple[Call, Call]]:
        """Each own call after the one before it, which may be a copy."""
        own = {call.id for call in self.calls}
        return (pair for pair in with_previous(self.all_calls) if pair[1].id in own)

    def sessions(self) -> dict[str, Session]:
        """Each thread, whole. The items are read on each call, so that only one transcript's are in memory."""
        items = {} if self.is_export else Index().items(self.path, self.stamp)
        sessions: dict[str, Session] = {}
        for call in self.all_calls:
            if call.thread not in sessions:
                sessions[call.thread] = items.get(call.thread) or Session([], [])
            sessions[call.thread].calls.append(call)
        return sessions

    def explain_again(self, lineage: Lineage, after: Container[str] | None = None) -> None:
        """The index explains misses from this file alone, which falls short after a call that a fork copied."""
        for previous, call in self.pairs() if self.misses else ():
            if (miss := self.misses.get(call.id)) and (after is None or previous.id in after):
                miss.why = miss.why if miss.cause == "model_switch" else explain(previous, call, lineage)
