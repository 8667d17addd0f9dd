"""The shapes of the outlook and of the notes. Readers import this only for type checking, as it needs `typing`."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

if TYPE_CHECKING:
    from cachehooks.policy.pause import ActionKind, Watch


class Phase(TypedDict):
    """A stretch of time with its finished messages; one that does not apply is empty."""

    start: float
    state: str  # by time alone; see `forecast`
    line: str  # said at a prompt
    hold: str  # said instead, if the prompt can be held
    alert: str
    suggest: str  # offered in the input box with the alert


class Scheduled(TypedDict):
    """The planner's next action."""

    kind: ActionKind
    policy: str
    at: float
    until: float
    key: str  # claimed when it is started
    alert_from: float  # it makes the alert needless, unless it has still not started by then; 0 if it does not


class Limits(TypedDict):
    """A `Watch`, as the bridge gets it."""

    calls: int
    context: int


def as_limits(watch: Watch | None) -> Limits | None:
    return watch and Limits(calls=watch.calls, context=watch.context)


class Inputs(TypedDict):
    """What an outlook was made from, besides the transcript's content."""

    code: int
    transcript: str
    settings: list[int]
    facts: list[int]


class Outlook(TypedDict):
    inputs: Inputs
    client_files: dict[str, list[int]]  # the client's settings, each with its stamp
    stamp: list[int]  # of the transcript
    read_to: int
    gap: str
    lifetime: str  # the gap, and how often the cache was renewed in it
    ttl: int
    lead: float
    expires_at: float | None
    awaits_tool: bool
    awaits_reply: bool
    complaint: str
    forecast: str  # "will miss" or "may miss", where something other than time says so
    has_own_rules: bool  # the model is another vendor's, so the client's countdown means nothing
    figures: list[str]
    phases: list[Phase]
    action: Scheduled | None
    watch: Limits | None


class Done(TypedDict):
    """What our actions have done in one gap."""

    gap: str
    pings: int
    pinged_after: float  # seconds from the start of the last call to the last ping
    failed: list[str]


class Carried(TypedDict):
    """The burden as of one call, so that only later ones need reading."""

    call: str
    floor: int
    tokens: int


class Away(TypedDict):
    gap: str  # it ends with the return
    until: float


class Rewind(TypedDict):
    """A rewind that the transcript does not show yet."""

    gap: str
    end: int  # the offset at which the part that is kept ends


class SideRequest(TypedDict):
    """The last request that read the cache and left no row, such as /btw."""

    gap: str
    after: float  # seconds from the start of the last call
    is_sure: bool


class ModelSwitch(TypedDict):
    gap: str
    at: float
    old: str  # before the first switch in that gap
    new: str


class Switches(TypedDict):
    """The settings that an open client applies at once, by name."""

    call: str
    stamps: list[list[int]]  # of their files
    sent: dict[str, str]  # with that call
    seen: dict[str, str]  # now
    deferred: list[str]  # changes that the open client has not put in its prefix, as a resume will


class Trimmed(TypedDict):
    after_call: str
    context: int


class Compacting(TypedDict):
    context: int
    is_warm: bool


class ResumeNotice(TypedDict):
    after_call: str
    predicted: str
    changed: str
