"""The shape of a report. The terminal and the HTML page draw it, and --json prints it as it stands."""

from __future__ import annotations

from msgspec import Struct

from cachehooks.cache.health import Broken


class Usage(Struct, kw_only=True):
    calls: int = 0
    input_tokens: int = 0
    cache_write_tokens: int = 0
    cache_read_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None  # of the priced calls
    unpriced_calls: int = 0


class Totals(Usage, kw_only=True):
    sessions: int
    unpriced_models: list[str]
    unfinished_calls: int  # with no final output count, so that output and cost are a floor
    uncounted_calls: int  # with no usage at all, and so in no figure
    unlogged_compactions: int  # their own requests are in no transcript


class Group(Usage, kw_only=True):
    """A thread, project, model, day or label."""

    name: str


class SessionRow(Usage, kw_only=True):
    session_id: str
    project: str
    started_at: str | None
    misses: int
    label: str


class TokenClass(Struct):
    name: str
    tokens: int
    token_share: float | None
    usd: float | None
    cost_share: float | None


class ContextSizes(Struct):
    mean: float | None
    median: float | None
    p90: float | None


class Prefix(Struct):
    starts: int
    shared_read_median: float | None
    project_write_median: float | None
    cold_starts: int


class Writes(Struct):
    """The cache writes with one cause."""

    cause: str
    label: str
    is_miss: bool
    events: int
    tokens: int
    token_share: float | None
    usd: float | None
    lost_tokens: int
    extra_usd: float | None


class MissRow(Struct):
    message_id: str
    session_id: str
    project: str
    subagent: bool
    at: str | None
    model: str
    client_version: str
    cause: str
    evidence: str
    who: str
    lost_tokens: int
    written_tokens: int
    extra_usd: float | None
    double_write: bool
    remedy: str
    label: str


class LabelMisses(Struct):
    name: str
    misses: int
    lost_tokens: int
    extra_usd: float | None


class CallRow(Struct, rename={"pass_": "pass"}, gc=False):
    """The columns of an export, in order."""

    message_id: str
    session_id: str
    project: str
    thread: str
    pass_: str
    at: str | None
    model: str
    client_version: str
    ttl_seconds: int | None
    gap_seconds: float | None
    input_tokens: int
    cache_write_tokens: int
    cache_write_1h_tokens: int
    cache_read_tokens: int
    output_tokens: int
    context_tokens: int
    cost_usd: float | None
    write_kind: str
    miss_cause: str | None
    lost_tokens: int
    extra_usd: float | None
    label: str
    agent: str  # tells a session's subagents apart
    started_at: str | None
    flags: str
    miss_case: str | None
    miss_evidence: str | None
    miss_subject: str | None


class Outcome(Struct):
    """One kind of our own actions. `saved_usd` is net of `spent_usd`, and negative for a waste."""

    action: str
    count: int = 0
    spent_usd: float | None = None
    saved_usd: float | None = None


class Advice(Struct):
    cause: str
    who: str
    saved_usd: float | None
    lost_tokens: int
    text: str


class Problem(Struct):
    path: str
    reason: str
    lines: int = 0
    line_numbers: list[int] = []


class Slice(Struct, kw_only=True):
    """A session, or an hour or day by its start. Shares are of the window's calls that were read, not of the quota."""

    name: str
    calls: int
    share: float | None
    cost_usd: float | None
    misses: int
    miss_share: float | None  # what its misses added


class WindowReport(Struct, kw_only=True):
    name: str
    basis: str  # "client" if it gave the reset time; "clock" for the last five hours or seven days
    starts_at: str | None
    resets_at: str | None
    used_percent: float | None  # of the quota: only ever the client's own figure
    reported_at: str | None
    total: Slice
    sessions: list[Slice]
    hours: list[Slice]
    days: list[Slice]


class Summary(Struct, kw_only=True):
    totals: Totals
    dollars: str = "API-equivalent"
    broken_caching: list[Broken]
    advice: list[str]  # the text of each finding above and each remedy below
    remedies: list[Advice]
    classes: list[TokenClass]
    context: ContextSizes
    prefix: Prefix
    writes: list[Writes]
    dearest_sessions: list[SessionRow]
    dearest_misses: list[MissRow]
    threads: list[Group]
    projects: list[Group]
    models: list[Group]
    days: list[Group]
    labels: list[Group]  # empty unless an export with a label was read
    actions: list[Outcome]
    unreadable: list[Problem]
    window: WindowReport | None = None
