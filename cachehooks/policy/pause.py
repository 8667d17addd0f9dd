"""What the planner is given, and what it answers."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from math import inf
from typing import Literal, NamedTuple

from cachehooks.cache.clock import Clock
from cachehooks.cache.stakes import Stakes
from cachehooks.policy.burden import Burden
from cachehooks.system.versions import supports
from cachehooks.transcript.calls import TTL_1H
from cachehooks.transcript.session import Item

ActionKind = Literal["ping", "compact", "trim", "evict"]

CLIENT_COMPACTS_FROM_TOKENS = 200_000
CLIENT_COMPACTS_BEFORE_EXPIRY = 360  # idle minute 54


class Client(NamedTuple):
    """What the client lets us do, and what it does by itself."""

    acts: bool
    edits: bool  # a history that we changed survives a resume
    version: str
    idle_compaction: bool  # its settings allow it

    def will_compact(self, stakes: Stakes) -> bool:
        is_large = stakes.context >= CLIENT_COMPACTS_FROM_TOKENS and stakes.ttl == TTL_1H
        return is_large and self.idle_compaction and supports(self.version, "idle compaction")


class Pause(NamedTuple):
    """A session between two calls. What takes reading is asked for only when it is needed."""

    clock: Clock
    stakes: Stakes
    client: Client
    items: Callable[[], Sequence[Item]]  # those that a trim can take, oldest first
    burden: Callable[[], Burden]
    keep_until: float | None = None  # from /cachehooks:keep or /cachehooks:away; 0 is off
    failed: Collection[str] = ()  # the kinds of action that were tried in this gap and came to nothing
    ends_by: float = inf  # later actions need not be worked out
    awaits_background: bool = False  # work is running that will wake the session


class Action(NamedTuple):
    kind: ActionKind
    policy: str
    at: float
    until: float  # after this it is too late
    usd: float
    clears: Sequence[Item] = ()


class Watch(NamedTuple):
    """Nothing is due in mid-turn until this many more calls are made, or the context has grown to this size."""

    calls: int
    context: int
