"""A session as the steps at which a policy could matter. Runs of ordinary hits are only summed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from math import inf
from typing import NamedTuple

from msgspec import Struct

from cachehooks.cache.clock import prefix_size
from cachehooks.cache.misses import Miss, shrinkage
from cachehooks.ledger.load import Transcript
from cachehooks.policy.planner import calm_limits
from cachehooks.pricing.book import PriceBook
from cachehooks.pricing.rates import Rates, Tiers
from cachehooks.settings.schema import Settings
from cachehooks.system.client_settings import ClientSettings
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import SMALLEST_LOSS, Call
from cachehooks.transcript.session import TRIMMED_KINDS, Item, Session
from cachehooks.transcript.thread import Thread
from cachehooks.whatif.policies import SWITCHES, with_only

UNPRICED = Tiers(Rates(0, 0, 0, 0, 0), Rates(0, 0, 0, 0, 0))


class Gap(NamedTuple):
    """The time after a call."""

    after: Call
    tiers: Tiers  # of that call
    open_spans: list[tuple[float, float]]  # when a client had the session open, with someone there
    mid_turn: bool


class Step(Struct, gc=False):
    call: Call
    tiers: Tiers
    number: int  # of the call in its session
    gap: Gap | None = None  # before the call
    lost: int = 0
    cause: str = ""
    shrunk: int = 0
    # The ordinary hits that follow, up to the next step.
    hits: int = 0
    hits_input: int = 0
    hits_write: int = 0
    hits_write_1h: int = 0
    hits_read: int = 0
    hits_output: int = 0


class Script(Struct):
    """What a replay plays."""

    steps: list[Step]
    items: list[Item]  # those that a trim can take
    prefix: int
    is_main: bool
    idle_compaction: bool
    summary_ttl: int
    last_gap: Gap | None = None  # if the session has not gone on
    side_passes_usd: float = 0


def scripts(transcripts: Iterable[Transcript], book: PriceBook, settings: Settings, now: float) -> Iterator[Script]:
    @cache
    def client_choices(folder: str) -> tuple[bool, int]:
        client = ClientSettings(folder)
        return client.allows_idle_compaction(), client.side_ttl_seconds()

    for transcript in transcripts:
        own = {call.id for call in transcript.calls}
        for name, session in transcript.sessions().items():
            items = [item for item in session.items if item.kind in TRIMMED_KINDS]
            is_main, prefix = not (name or transcript.is_subagent), prefix_size(session.calls[0])
            script = Script([], items, prefix, is_main, *client_choices(transcript.folder))
            _add_steps(script, session, own, transcript.misses, book, settings)
            if (last := session.calls[-1]).id in own:
                script.last_gap = _last_gap(last, script.steps[-1].tiers, transcript.endings[name], now)
            if script.steps:
                yield script


def _spans(after: Call, closed_at: float, opened_at: float, end: float) -> list[tuple[float, float]]:
    first = [] if after.marks & marks.UNATTENDED else [(after.at, min(closed_at, end))]
    return [*first, (opened_at, end)] if opened_at else first


def _gap(previous: Call, tiers: Tiers, call: Call) -> Gap:
    if not (call.closed_at or call.marks & marks.RESUMED):
        return Gap(previous, tiers, _spans(previous, inf, 0, call.started), bool(call.marks & marks.TOOL_RESULT))
    # Where no row says when, the client is taken to have exited at once and come back just in time.
    opened_at = 0 if call.marks & marks.UNATTENDED else call.opened_at or call.started
    return Gap(previous, tiers, _spans(previous, call.closed_at, opened_at, call.started), mid_turn=False)


def _last_gap(last: Call, tiers: Tiers, ending: Thread, now: float) -> Gap | None:
    if ending.marks & marks.COMPACTED:
        return None
    closed_at = ending.closed_at or (0 if ending.marks & marks.RESUMED else inf)
    return Gap(last, tiers, _spans(last, closed_at, 0, now), ending.open_tools > 0)


def _add_steps(
    script: Script, session: Session, own: set[str], misses: dict[str, Miss], book: PriceBook, settings: Settings
) -> None:
    """A fork's first own call, or the first inside a date range, still has a call before it."""
    calm_seconds, calm_tokens = calm_limits(with_only(SWITCHES, settings))
    step = None
    for number, call in enumerate(session.calls):
        if call.id not in own:
            step = None
            continue
        tiers = book.tiers(call.model, call.marks) or UNPRICED
        for side in call.side_passes:
            script.side_passes_usd += (book.for_call(side) or UNPRICED.usual).call_cost(side)
        previous = session.calls[number - 1]
        if (
            step
            and call.started - previous.started < calm_seconds
            and (call.marks & marks.TOOL_RESULT or previous.context + previous.output <= calm_tokens)
            and tiers is step.tiers
            and call.context <= tiers.long_above
            and call.first_context - previous.context > -SMALLEST_LOSS
            and call.read
            and call.id not in misses
            and not call.marks & marks.COMPACTED
        ):
            step.hits += 1
            step.hits_input += call.input
            step.hits_write += call.write
            step.hits_write_1h += call.write_1h
            step.hits_read += call.read
            step.hits_output += call.output
            continue
        script.steps.append(step := Step(call, tiers, number))
        if number:
            step.gap = _gap(previous, book.tiers(previous.model, previous.marks) or UNPRICED, call)
            step.shrunk = 0 if call.marks & marks.COMPACTED else shrinkage(previous, call)
            if miss := misses.get(call.id):
                step.lost, step.cause = miss.lost, miss.cause
