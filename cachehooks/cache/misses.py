"""Finds misses and gives each a cause where there is evidence for one."""

from __future__ import annotations

from msgspec import Struct

from cachehooks.cache.prefix import CLEARED, Change
from cachehooks.pricing.models import canonical_model
from cachehooks.pricing.rates import Rates
from cachehooks.system.versions import version_number
from cachehooks.text import duration, tokens
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import SMALLEST_LOSS, TTL_1H, Call

SMALLEST_LOST_SHARE = 0.05
LOOKBACK_BLOCKS = 20
# Rows only approximate the blocks that were sent: at 21 to 23 most calls still hit.
SURE_OVERFLOW_BLOCKS = 24
SERVER_REASONS = {
    "model_changed": "model_switch",
    "tools_changed": "tools_changed",
    "system_changed": "system_changed",
    "messages_changed": "messages_changed",
    "params_changed": "params_changed",
}
Explanation = tuple[str, str]  # the cause, and the evidence for it


class Miss(Struct, array_like=True, gc=False):
    call_id: str
    lost: int
    cause: str
    evidence: str
    after_rewrite: bool = False  # a prune soon after the whole context was written anyway


def is_loss(lost: int, cached: int) -> bool:
    return lost >= SMALLEST_LOSS and lost > SMALLEST_LOST_SHARE * cached


def lost_tokens(previous: Call, call: Call) -> int:
    """The cached tokens that the call did not read; 0 unless that makes it a miss."""
    cached = previous.cached if previous.cached < call.first_context else call.first_context
    lost = cached - call.first_read
    return lost if is_loss(lost, cached) and not call.marks & marks.COMPACTED else 0


def extra_cost(lost: int, call: Call, rates: Rates) -> float:
    written = min(lost, call.write)
    written_1h = written * call.write_1h / call.write if written else 0
    return rates.cost(lost - written, written, written_1h) - rates.cost(read=lost)


def expired(previous: Call, call: Call) -> bool:
    return previous.started > 0 and call.started - previous.started > (previous.ttl or TTL_1H)


def shrinkage(previous: Call, call: Call) -> int:
    """By how much the context shrank, if by enough to be a prune."""
    shrunk = previous.context - call.first_context
    return shrunk if shrunk >= SMALLEST_LOSS else 0


def from_calls(previous: Call, call: Call) -> Explanation | None:
    """The causes that outrank whatever else changed."""
    if expired(previous, call):
        idle, ttl = duration(call.started - previous.started), duration(previous.ttl or TTL_1H)
        return "ttl_expiry", f"{idle} since the last request, on a TTL of {ttl}"
    if canonical_model(previous.model) != canonical_model(call.model):
        return "model_switch", f"model changed from {previous.model} to {call.model}"
    return None


def _upgrade(previous: Call, call: Call) -> str:
    changed = previous.version and call.version and previous.version != call.version
    return f"client changed from {previous.version} to {call.version}" if changed else ""


def from_requests(previous: Call, call: Call, changes: list[Change]) -> Explanation:
    change = next((change for change in changes if change.breaks_cache), changes[0] if changes else None)
    if change is None:
        if call.blocks_added > LOOKBACK_BLOCKS:
            return _overflow(call)
        return "server", "the request repeated the cached prefix exactly"
    if change.layer == "model":
        return "model_switch", str(change)
    if upgrade := _upgrade(previous, call):
        return "client_upgrade", f"{upgrade}: {change}"
    if change.layer == "messages" and (change.what == CLEARED or call.marks & marks.PRUNED):
        return "prune", str(change)
    return f"{change.layer}_changed", f"{'tool ' if change.layer == 'tools' else ''}{change}"


def _overflow(call: Call) -> Explanation:
    return "lookback_overflow", f"{call.blocks_added} blocks were added; the API looks back {LOOKBACK_BLOCKS}"


def from_rows(previous: Call, call: Call) -> Explanation:
    shrunk = shrinkage(previous, call)
    if upgrade := _upgrade(previous, call):
        return "client_upgrade", upgrade
    if call.marks & marks.PRUNED:
        return "prune", "the client marked a microcompaction"
    if call.marks & marks.RESUMED:
        return "resume", "the session was resumed inside the TTL"
    if call.server_reason in SERVER_REASONS:
        return SERVER_REASONS[call.server_reason], f"the server reported {call.server_reason}"
    if call.marks & marks.FIRST_TOOL_SEARCH and (2, 1, 100) <= version_number(call.version) < (2, 1, 200):
        return "tools_changed", "the session's first ToolSearch loaded tools"
    if shrunk and call.marks & marks.REWOUND:
        return "messages_changed", f"the conversation was rewound by {tokens(shrunk)} tokens"
    if shrunk:
        return "prune", f"the context shrank by {tokens(shrunk)} tokens"
    if call.marks & marks.FAST and not previous.marks & marks.FAST:
        return "params_changed", "fast mode was turned on"
    if call.blocks_added >= SURE_OVERFLOW_BLOCKS:
        return _overflow(call)
    return "unknown", "the transcript shows no cause"
