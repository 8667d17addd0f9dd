"""A session as the steps at which a policy could matter. Runs of ordinary hits are only summed."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from math import inf
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from cachehooks.cache.clock import prefix_size
from cachehooks.cache.misses import Miss, shrinkage
from cachehooks.cache.stakes import Stakes
from cachehooks.ledger.sums import NO_TOKENS, TokenSums, sum_tokens
from cachehooks.ledger.transcript import Transcript
from cachehooks.policy import planner
from cachehooks.policy.pause import CLIENT_COMPACTS_FROM_TOKENS
from cachehooks.pricing.book import PriceBook
from cachehooks.pricing.models import canonical_model
from cachehooks.pricing.rates import Rates, Tiers
from cachehooks.settings.schema import Settings
from cachehooks.system.client_settings import COMPACTS_BELOW_WINDOW, DEFAULT_WINDOW_TOKENS, ClientSettings
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import SMALLEST_LOSS, TTL_1H, Call
from cachehooks.transcript.session import PROMPT, TOOL_RESULT, TRIMMED_KINDS, Item
from cachehooks.transcript.sizes import BLOCK_TOKENS, bytes_per_token
from cachehooks.transcript.thread import Thread
from cachehooks.whatif.policies import TODAYS_CLIENT, UPPER_BOUNDS, Parameters, Policies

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
    end: int  # the calls after it and before this number are ordinary hits in mid-turn
    gap: Gap | None = None  # before the call
    lost: int = 0
    cause: str = ""
    shrunk: int = 0
    side_passes_usd: float = 0
    hits: TokenSums = NO_TOKENS


class ClientChoices(NamedTuple):
    """What the user's settings leave of the newest client's defaults."""

    auto_compaction: bool
    idle_compaction: bool
    window: int
    summary_ttl: int


class Script(Struct):
    """What a replay plays."""

    calls: list[Call]
    prefix: int
    is_main: bool
    client: ClientChoices
    steps: list[Step] = []
    matter: Policies = frozenset()  # no other policy can change its cost
    smallest: dict[str, float] = {}  # by policy: the context below which it does not act
    packed_items: bytes = b""  # those that a trim can take; unpacked, they would be most of the memory
    words: Sequence[int] = ()  # the tokens of the user's own words before each call, and after the last
    last_gap: Gap | None = None  # if the session has not gone on

    def items(self) -> list[Item]:
        return msgspec.msgpack.decode(self.packed_items, type=list[Item]) if self.packed_items else []

    def hit_as_step(self, number: int, tiers: Tiers) -> Step:
        call = self.calls[number]
        return Step(call, tiers, number, number + 1, Gap(self.calls[number - 1], tiers, [], mid_turn=True))


def _client_choices(client: ClientSettings, model: str) -> ClientChoices:
    window = max(DEFAULT_WINDOW_TOKENS, client.compaction_window(canonical_model(model)) or 0)
    return ClientChoices(
        client.allows_auto_compaction(), client.allows_idle_compaction(), window, client.side_ttl_seconds()
    )


def scripts(transcripts: Iterable[Transcript], book: PriceBook, parameters: Parameters) -> Iterator[Script]:
    settings_in = cache(ClientSettings)
    choices: Callable[[str, str], ClientChoices] = cache(
        lambda folder, model: _client_choices(settings_in(folder), model)
    )
    for transcript in transcripts:
        own, sessions = {call.id for call in transcript.calls}, cache(transcript.sessions)
        threads: dict[str, list[Call]] = {}
        for call in transcript.all_calls:
            threads.setdefault(call.thread, []).append(call)
        for name, calls in threads.items():
            is_main, client = not (name or transcript.is_subagent), choices(transcript.folder, calls[-1].model)
            script = Script(calls, prefix_size(calls[0]), is_main, client)
            _add_steps(script, own, transcript.misses, book, parameters.settings)
            if not script.steps:
                continue
            if calls[-1].id in own and name in transcript.endings:
                script.last_gap = _last_gap(calls[-1], script.steps[-1].tiers, transcript.endings[name], parameters.now)
            _add_limits(script, parameters)
            if script.smallest:
                _add_items(script, sessions()[name].items)
            yield script


def _add_limits(script: Script, parameters: Parameters) -> None:
    peak = max([call.context + call.output for call in script.calls])
    limits: dict[str, float] = {
        TODAYS_CLIENT: CLIENT_COMPACTS_FROM_TOKENS,
        "compact_window": parameters.window_tokens - COMPACTS_BELOW_WINDOW,
    }
    for tiers in {step.tiers for step in script.steps} - {UNPRICED}:
        stakes = Stakes(peak, script.prefix, TTL_1H, tiers)
        for name, size in planner.smallest_contexts(stakes, parameters.settings).items():
            if script.is_main or name == "compact_when_due":
                limits[name] = min(size, limits.get(name, size))
    script.smallest = {name: size for name, size in limits.items() if size <= peak}
    ttls = ("ttl_5m", "ttl_1h") if script.is_main else ("subagent_ttl_1h",)
    missed = any(step.lost for step in script.steps)
    script.matter = frozenset((*script.smallest, *ttls, *(UPPER_BOUNDS if missed else ())))


def _add_items(script: Script, items: list[Item]) -> None:
    said, ratio = [0] * (len(script.calls) + 1), bytes_per_token(script.calls[-1].model)
    for item in items:
        if item.kind == PROMPT or (item.kind == TOOL_RESULT and item.tool == "AskUserQuestion"):
            said[min(item.entered + 1, len(script.calls))] += BLOCK_TOKENS + int(item.length / ratio)
    script.words = array("q", accumulate(said))
    if script.is_main:
        unnamed = [replace(item, group="", name="") for item in items if item.kind in TRIMMED_KINDS]
        script.packed_items = msgspec.msgpack.encode(unnamed)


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


def _add_steps(script: Script, own: set[str], misses: dict[str, Miss], book: PriceBook, settings: Settings) -> None:
    """A fork's first own call, or the first inside a date range, still has a call before it."""
    calm_seconds, step = planner.calm_seconds(settings), None
    for number, call in enumerate(script.calls):
        if call.id not in own:
            step = None
            continue
        tiers = book.tiers(call.model, call.marks) or UNPRICED
        previous = script.calls[number - 1]
        if (
            step
            and call.marks & (marks.TOOL_RESULT | marks.COMPACTED | marks.RESUMED) == marks.TOOL_RESULT
            and call.started - previous.started < calm_seconds
            and tiers is step.tiers
            and call.context <= tiers.long_above
            and call.first_context - previous.context > -SMALLEST_LOSS
            and call.read
            and not call.side_passes
            and call.id not in misses
        ):
            step.end += 1
            continue
        script.steps.append(step := Step(call, tiers, number, number + 1))
        for side in call.side_passes:
            step.side_passes_usd += (book.for_call(side) or UNPRICED.usual).call_cost(side)
        if number:
            step.gap = _gap(previous, book.tiers(previous.model, previous.marks) or UNPRICED, call)
            step.shrunk = 0 if call.marks & marks.COMPACTED else shrinkage(previous, call)
            if miss := misses.get(call.id):
                step.lost, step.cause = miss.lost, miss.cause
    for step in script.steps:
        step.hits = sum_tokens(script.calls[step.number + 1 : step.end])
