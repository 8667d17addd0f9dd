"""One API call, with what happened between it and the call before."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from msgspec import Struct

from cachehooks.transcript.rows import Pass, Usage

TTL_5M, TTL_1H = 300, 3600
OWN_PASSES = ("message", "fallback_message")
ID_SUFFIX = "@"  # follows a message id that several calls share
SHORTEST_API_ID = 20
SMALLEST_LOSS = 2_000  # tokens; below this, a context that shrank or a read that fell short is noise

# Bits of Call.marks: plain ints, since enum.IntFlag would double the time of a scan.
FIRST = 1  # of its thread
PROMPT = 1 << 1  # a person's prompt came before it
TOOL_RESULT = 1 << 2
COMPACTED = 1 << 3
TRIMMED = 1 << 4  # the compaction kept the history and cleared results in it
PRUNED = 1 << 5
RESUMED = 1 << 6
RESTARTED = 1 << 7  # its request row builds on no earlier one
REWOUND = 1 << 8
SKILL = 1 << 9
FIRST_TOOL_SEARCH = 1 << 10
SYNTHETIC = 1 << 11
PROMPT_SNAPSHOT = 1 << 12
DEFERRED_TOOLS = 1 << 13
REQUEST_LOGGED = 1 << 14  # its request row is in the same file
FAST = 1 << 15
US_ONLY = 1 << 16
EMBEDDED = 1 << 17  # known from the copy in a progress row
UNATTENDED = 1 << 18  # made by `claude -p` or the SDK
UNFINISHED = 1 << 19  # no row has its final output count
EFFORT_PER_MESSAGE = 1 << 20  # so a change of effort keeps the cache
TIER_SHOWN = 1 << 21  # a write's usage named its TTL
FALLBACK = 1 << 22  # the client or the server chose another model by itself
CACHING_OFF = 1 << 23  # the client asked for none
RETRIED = 1 << 24
NEW_IMAGE = 1 << 25  # one was added to a history that already had several


class Call(Struct, array_like=True, gc=False):
    id: str
    model: str
    at: float  # when its first row was written; 0 if unknown
    started: float  # when the request was sent
    marks: int
    thread: str = ""  # empty for the main thread
    version: str = ""
    blocks_added: int = 0
    positions_added: int = 0  # a run of tool calls, or of results, is one
    request: str = ""
    server_reason: str = ""
    effort: str = ""
    waited_on: str = ""  # the last tool that the call before asked for
    commands: tuple[str, ...] = ()  # the slash commands typed since the call before
    closed_at: float = 0  # the client exited in the gap before this call, at this time or later
    opened_at: float = 0  # and the session was resumed at this time
    ttl: int = 0  # 0 if unknown
    input: int = 0
    write: int = 0
    write_1h: int = 0  # the part of `write` on the 1h tier
    read: int = 0
    output: int = 0
    context: int = 0  # of the last pass
    cached: int = 0  # read + write of the last pass
    first_context: int = 0
    first_read: int = 0
    side_passes: tuple[Call, ...] = ()  # billed at their own model's price, and left out of the counts above
    pass_kind: str = "message"

    @property
    def total(self) -> int:
        return self.input + self.write + self.read + self.output

    def set_usage(self, usage: Pass) -> None:
        self.input = fresh = usage.input_tokens or 0
        self.write = write = usage.cache_creation_input_tokens or 0
        self.read = self.first_read = read = usage.cache_read_input_tokens or 0
        self.output = usage.output_tokens or 0
        self.cached = read + write
        self.context = self.first_context = read + write + fresh
        split = usage.cache_creation
        if split is None:
            self.ttl = TTL_5M if write else self.ttl or TTL_5M
        elif write:
            self.write_1h = min(split.ephemeral_1h_input_tokens or 0, write)
            # With both tiers in one request, the end of the prefix is on the short one.
            self.ttl = TTL_1H if self.write_1h and not split.ephemeral_5m_input_tokens else TTL_5M
            if self.write_1h or split.ephemeral_5m_input_tokens:
                self.marks |= TIER_SHOWN

    def set_full_usage(self, usage: Usage) -> None:
        self.set_usage(usage)
        if usage.speed == "fast":
            self.marks |= FAST
        if usage.inference_geo == "us":
            self.marks |= US_ONLY
        if usage.iterations and len(usage.iterations) > 1:
            self._set_passes(usage.iterations)

    def _set_passes(self, iterations: list[Pass]) -> None:
        def as_call(usage: Pass, kind: str) -> Call:
            call = Call(self.id, usage.model or self.model, self.at, self.started, 0, self.thread, pass_kind=kind)
            call.set_usage(usage)
            return call

        own = [as_call(usage, "attempt") for usage in iterations if usage.type in OWN_PASSES]
        others = (usage for usage in iterations if usage.type and usage.type not in OWN_PASSES)
        side = [as_call(usage, (usage.type or "").removesuffix("_message")) for usage in others]
        types = [usage.type for usage in iterations if usage.type in OWN_PASSES]
        if "fallback_message" in types:  # an attempt before it is billed if it streamed any output
            self.marks |= FALLBACK
            side += [attempt for attempt in own[: types.index("fallback_message")] if attempt.output]
        self.side_passes = tuple(side)
        if own:
            self.first_context, self.first_read = own[0].context, own[0].read
            self.context, self.cached = own[-1].context, own[-1].cached


def share_equal_values(calls: list[Call]) -> None:
    """Decoding makes an object for every field of every call, and sharing the equal ones nearly halves a ledger."""
    texts, counts = dict[str, str]().setdefault, dict[int, int]().setdefault
    for call in calls:
        call.model, call.version = texts(call.model, call.model), texts(call.version, call.version)
        call.thread, call.effort = texts(call.thread, call.thread), texts(call.effort, call.effort)
        call.waited_on, call.pass_kind = texts(call.waited_on, call.waited_on), texts(call.pass_kind, call.pass_kind)
        call.ttl, call.marks = counts(call.ttl, call.ttl), counts(call.marks, call.marks)
        call.closed_at, call.opened_at = call.closed_at or 0, call.opened_at or 0
        call.cached, call.read = counts(call.cached, call.cached), counts(call.read, call.read)
        if call.first_context == call.context and call.first_read == call.read:
            call.first_context, call.first_read = call.context, call.read
        if call.write_1h == call.write:
            call.write_1h = call.write


def main_thread(calls: Iterable[Call]) -> list[Call]:
    return [call for call in calls if not call.thread]


def last_turn(calls: list[Call]) -> list[Call]:
    """The calls from the latest prompt on; all of them if none follows a prompt."""
    return calls[max((n for n, call in enumerate(calls) if call.marks & PROMPT), default=0) :]


def with_previous(calls: Iterable[Call]) -> Iterator[tuple[Call, Call]]:
    """Each call but the first of its thread, after the call before it in that thread."""
    latest: dict[str, Call] = {}
    for call in calls:
        previous = latest.get(call.thread)
        latest[call.thread] = call
        if previous is not None:
            yield previous, call
