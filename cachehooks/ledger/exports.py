"""Turns exports back into calls and misses, each call once however many files hold it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import isclose
from sys import intern
from typing import NamedTuple

from cachehooks.cache.causes import from_calls
from cachehooks.cache.health import find_failures
from cachehooks.cache.misses import Explanation, Miss
from cachehooks.cache.remedies import CASES, LABELS
from cachehooks.ledger.export_files import Cells, NotAnExport, read_cells
from cachehooks.ledger.figures import Problem
from cachehooks.ledger.flags import DOUBLE_WRITE_FLAG, bits_of
from cachehooks.ledger.index import Entry
from cachehooks.ledger.transcript import Transcript
from cachehooks.pricing.book import PriceBook
from cachehooks.settings.schema import Settings
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import ID_SUFFIX, SHORTEST_API_ID, Call, with_previous
from cachehooks.transcript.find import is_subagent_file
from cachehooks.transcript.scan import Scan
from cachehooks.transcript.thread import Thread

UNEXPLAINED = "exported"  # the case of a miss whose export holds no evidence
MARK_OF_WRITE = {"first_call": marks.FIRST, "compaction": marks.COMPACTED, "skill_load": marks.SKILL}
SURCHARGES = (0, marks.FAST, marks.US_ONLY, marks.FAST | marks.US_ONLY)
LIST_PRICES = PriceBook(Settings())


class Origin(NamedTuple):
    """What was one transcript."""

    session_id: str
    agent: str  # the name of a subagent's own file
    project: str
    label: str


class Record(NamedTuple):
    path: str
    origin: Origin
    call: Call
    miss: Miss | None
    is_detailed: bool  # releases up to 0.1.0 wrote no flags and no evidence


def identity(call: Call) -> tuple[str, int]:
    """A relay may give a short id to the calls of several machines."""
    return (call.id, 0) if len(call.id) >= SHORTEST_API_ID else (call.id, int(call.at))


def _call(cells: Cells) -> Call:
    at = cells.time("at")
    call = Call(cells.text("message_id"), intern(cells.text("model")), at, cells.time("started_at") or at, 0)
    if not call.id:
        raise cells.refuse("message_id", "and calls are told apart by it")
    call.version, call.pass_kind = intern(cells.text("client_version")), intern(cells.text("pass"))
    call.ttl = cells.count("ttl_seconds") if cells.text("ttl_seconds") else 0
    call.input, call.output = cells.count("input_tokens"), cells.count("output_tokens")
    call.write, call.write_1h = cells.count("cache_write_tokens"), cells.count("cache_write_1h_tokens")
    call.read = call.first_read = cells.count("cache_read_tokens")
    call.context = call.first_context = cells.count("context_tokens")
    call.cached = min(call.context, call.read + call.write)
    if call.write_1h > call.write:
        raise cells.refuse("cache_write_1h_tokens", "which is more than cache_write_tokens")
    if cells.has("flags"):
        call.marks = bits_of(cells.text("flags"))
    else:
        call.marks = MARK_OF_WRITE.get(cells.text("write_kind"), 0) | _surcharges(call, cells.decimal("cost_usd"))
    return call


def _surcharges(call: Call, usd: float | None) -> int:
    """Without flags, only the cost shows fast mode or a US-only call."""
    for bits in SURCHARGES if usd else ():
        rates = LIST_PRICES.rates(call.model, call.context, bits)
        if rates and isclose(rates.call_cost(call), usd or 0, rel_tol=1e-4, abs_tol=1e-8):
            return bits
    return 0


def _miss(cells: Cells, call: Call) -> Miss | None:
    if not (cause := cells.text("miss_cause")):
        return None
    case, evidence = cells.text("miss_case"), cells.text("miss_evidence") or "the export gives only the cause"
    why = Explanation(
        cause if cause in LABELS else "unknown",
        case if case in CASES else UNEXPLAINED,
        evidence,
        cells.text("miss_subject"),
    )
    gap = cells.decimal("gap_seconds") or 0
    return Miss(call.id, cells.count("lost_tokens"), why, gap, bool(call.marks & DOUBLE_WRITE_FLAG))


def _records(path: str) -> list[Record]:
    records, origins, unnamed = [], dict[Origin, Origin](), dict[str, str]()
    side_passes = defaultdict[tuple[str, int], list[Call]](list)
    for cells in read_cells(path):
        call = _call(cells)
        if call.pass_kind != "message":
            if call not in side_passes[identity(call)]:
                side_passes[identity(call)].append(call)
            continue
        session_id, agent = cells.text("session_id"), cells.text("agent")
        if not agent and cells.text("thread") == "subagent":
            if call.marks & marks.FIRST or session_id not in unnamed:
                unnamed[session_id] = f"agent-{call.id}"
            agent = unnamed[session_id]
        call.thread = intern(agent)
        origin = Origin(
            session_id, agent if is_subagent_file(agent) else "", cells.text("project"), cells.text("label")
        )
        records.append(Record(path, origins.setdefault(origin, origin), call, _miss(cells, call), cells.has("flags")))
    for record in records if side_passes else ():
        record.call.side_passes = tuple(side_passes.get(identity(record.call), ()))
    return records


def _completeness(record: Record) -> tuple[int, bool]:
    """A call can have been exported while it was still under way."""
    return record.call.total, record.is_detailed


def _transcript(origin: Origin, records: list[Record]) -> Transcript:
    calls = sorted((record.call for record in records), key=lambda call: call.at)
    misses = {record.call.id: record.miss for record in records if record.miss}
    for previous, call in with_previous(calls) if misses else ():
        if miss := misses.get(call.id):
            miss.gap = miss.gap or call.started - previous.started
            if miss.why.case == UNEXPLAINED:
                _explain_by_rows(miss, previous, call)
    threads = {call.thread: Thread(call.thread) for call in calls if call.thread}
    scan = Scan(calls, sidechains=threads, folder=origin.project, session_id=origin.session_id)
    entry = Entry("", (0, 0, 0, 0), 0, scan, list(misses.values()), find_failures(calls, misses), [])
    transcript = Transcript(records[0].path, entry)
    transcript.session_id, transcript.agent, transcript.project, transcript.label = origin
    transcript.is_export, transcript.is_subagent, transcript.folder = True, bool(origin.agent), origin.project
    return transcript


def _explain_by_rows(miss: Miss, previous: Call, call: Call) -> None:
    """The rows do show a gap or another model. They show who did it only where the TTL alone decides the remedy."""
    why = from_calls(previous, call)
    if why and why.cause == miss.cause:
        miss.why.evidence = why.evidence
        miss.why.case = why.case if CASES[why.case].means in ("main 1h", "subagent 1h") else UNEXPLAINED


def read_exports(paths: Iterable[str], named: Iterable[str], problems: list[Problem]) -> dict[tuple[str, int], Record]:
    """Each call's best record. Some other table in a folder is skipped; one that the user named is an error."""
    best: dict[tuple[str, int], Record] = {}
    for path in paths:
        try:
            records = _records(path)
        except NotAnExport as error:
            if path in named:
                raise
            problems.append(Problem(path, error.reason))
            continue
        for record in records:
            if (known := best.setdefault(key := identity(record.call), record)) is not record:
                kept, label = max(known, record, key=_completeness), known.origin.label or record.origin.label
                best[key] = kept._replace(origin=kept.origin._replace(label=label))
    return best


def as_transcripts(records: Iterable[Record]) -> Iterator[Transcript]:
    groups, ids = defaultdict(list), set()
    for record in records:
        if record.call.id in ids:
            record.call.id += f"{ID_SUFFIX}{record.origin.session_id}"
            if record.miss:
                record.miss.call_id = record.call.id
        ids.add(record.call.id)
        groups[record.origin].append(record)
    for origin, group in groups.items():
        yield _transcript(origin, group)
