"""The shape of the page's data. None of it is conversation text."""

from __future__ import annotations

from msgspec import Struct

from cachehooks.ledger.figures import Advice, Outcome, TokenClass, Writes
from cachehooks.whatif.figures import Recommendation, Saving

# A series as the differences between neighbours, which are short where it moves little.
Steps = list[int]


def steps(series: list[int]) -> Steps:
    return [value - before for before, value in zip([0, *series], series)]


class Overview(Struct, kw_only=True):
    broken: list[str]
    advice: list[Advice]
    conclusion: str  # stands in where there is no advice
    writes: list[Writes]
    actions: list[Outcome]
    net_saving: str
    context_sentences: list[str]
    class_labels: dict[str, str]
    kind_labels: dict[str, str]
    with_paths: bool


class Part(Struct):
    """Some calls, summed: those of a session on one day, say."""

    name: str
    calls: int
    read: int
    written: int
    usd: float | None  # of the priced calls
    unpriced: int
    share: float  # of the whole's cost; of its tokens where it has no price
    misses: int
    extra_usd: float | None


class Cause(Struct):
    name: str
    label: str
    misses: int
    lost: int
    extra_usd: float | None


class Slice(Struct):
    """The whole history, or one day, project, model, label, kind of thread or session of it."""

    total: Part
    classes: list[TokenClass]
    parts: dict[str, list[Part]]  # by each dimension, dearest first
    causes: list[Cause]
    misses: list[int]  # places in the page's list of misses


class Hour(Struct):
    calls: int = 0
    tokens: int = 0
    usd: float | None = None
    misses: int = 0
    extra_usd: float = 0


class ListedSession(Struct):
    id: str
    project: str
    label: str
    days: list[str]
    started: str


class ListedMiss(Struct):
    id: str
    session: str
    subagent: bool
    when: str
    cause: str
    label: str
    evidence: str
    remedy: str
    lost: int
    extra_usd: float | None


class Gap(Struct):
    call: int  # the one that ended it; calls are numbered from 1
    seconds: int
    text: str


class PlacedMiss(Struct):
    call: int
    id: str


class Carried(Struct):
    """A thing in the context, over all the calls that sent it."""

    name: str
    tokens: int
    usd: float | None
    share: float
    miss_usd: float | None
    count: int  # its uses; for a part of the prefix, its size


class Ranking(Struct):
    noun: str
    rows: list[Carried]


class ContextFigures(Struct):
    headline: str
    calls: int
    most_rows: int  # in a ranking
    advice: list[str]
    kinds: list[Carried]
    prefix: list[Carried]
    unused: list[Carried]
    rankings: list[Ranking]


class Contents(Struct):
    """What a thread's context held at each call."""

    kinds: dict[str, Steps]
    labels: list[str]
    arrivals: list[list[tuple[int, int]]]  # the largest things that each call was the first to send: (label, tokens)


class Shortening(Struct):
    """A compaction, or a clearing of old tool results."""

    compacts: bool
    call: int  # the one after it, which is one too many where the thread did not go on
    mid_turn: bool


class Replayed(Struct):
    """A thread under the recommendation."""

    usd: float
    micro_usd: list[int]
    context: Steps
    shortenings: list[Shortening]


class Timeline(Struct, kw_only=True):
    """The main thread or one subagent, call by call."""

    name: str
    is_main: bool
    usd: float | None
    dearest_call: int
    clock: Steps  # local time as seconds since 1970, so that the page reads the same in every zone; 0 if unknown
    context: Steps
    read: Steps
    written: list[int]
    output: list[int]
    micro_usd: list[int | None]
    models: dict[int, str]  # from this call on
    notes: dict[int, str]
    gaps: list[Gap]  # longest first
    compactions: list[int]
    misses: list[PlacedMiss]
    subagent_misses: list[PlacedMiss]  # each at the main thread's call that was waiting for it
    contents: Contents | None = None  # an export has none
    replayed: Replayed | None = None


class SessionSaving(Struct):
    id: str
    usd: float  # under the recommendation
    saved_usd: float
    saved_share: float
    compactions: int


class SessionDetail(Struct, kw_only=True):
    slice: Slice
    span: str
    peak_context: int
    timelines: list[Timeline]
    saving: SessionSaving | None
    next_turns: str


class Policy(Struct, kw_only=True):
    name: str
    title: str
    explanation: str
    side_effects: list[str]
    upper_bound: bool
    is_on: bool
    is_recommended: bool
    config_toml: list[str]
    client_settings: list[str]
    saving: Saving | None


class PolicyFigures(Struct, kw_only=True):
    """Only the first two are set where policies cannot be compared."""

    conclusion: str
    policies: list[Policy]
    recommendation: Recommendation | None = None
    recorded_usd: float = 0
    client_usd: float = 0
    recommended_usd: float = 0
    client: str = ""
    upgrade: str = ""
    side_effects: list[str] = []
    notes: list[str] = []
    sessions: list[SessionSaving] = []
