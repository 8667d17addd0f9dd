"""Gives a miss its cause, and the case that says who did it. The first evidence that there is decides."""

from __future__ import annotations

from cachehooks.cache.misses import Explanation, expired, shrinkage
from cachehooks.cache.prefix import CLEARED, Change
from cachehooks.pricing.models import canonical_model
from cachehooks.system.versions import supports, version_number
from cachehooks.text import duration, tokens
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import TTL_1H, TTL_5M, Call

LOOKBACK = 20
SURE_OVERFLOW = 24  # rows only approximate what was sent: at 21 to 23 most calls still hit
RUNS_COUNT_ONCE_FROM = 1_782_864_000  # July 2026
SMALLEST_IMAGE_TOKENS = 500
SERVER_REASONS = {
    "model_changed": "model_switch",
    "tools_changed": "tools_changed",
    "system_changed": "system_changed",
    "messages_changed": "messages_changed",
    "params_changed": "params_changed",
}
QUESTION_TOOLS = ("AskUserQuestion", "ExitPlanMode")
TOOL_COMMANDS = ("mcp", "plugin", "reload-plugins")


def from_calls(previous: Call, call: Call) -> Explanation | None:
    """The causes that outrank whatever else changed."""
    if expired(previous, call):
        return _expiry(previous, call)
    if canonical_model(previous.model) != canonical_model(call.model):
        return _switch(previous, call)
    if call.marks & marks.COMPACTED:
        sizes = f"{tokens(previous.context)} tokens before and {tokens(call.first_context)} after"
        return Explanation("prune", "futile_compaction", f"a compaction freed almost nothing: {sizes}")
    return None


def _expiry(previous: Call, call: Call) -> Explanation:
    gap, ttl = call.started - previous.started, previous.ttl or TTL_1H
    an_hour_would_do = ttl == TTL_5M and gap <= TTL_1H
    evidence, tool = f"{duration(gap)} since the last request, on a TTL of {duration(ttl)}", call.waited_on
    waited = bool(call.marks & marks.TOOL_RESULT) and not call.marks & (marks.PROMPT | marks.RESUMED)
    if call.thread:
        case = "subagent_pause" if an_hour_would_do else "subagent_long_pause"
    elif call.marks & marks.RETRIED:
        case, evidence = "late_retry", f"{evidence}, as the request had to be sent again"
    elif an_hour_would_do:
        case = "short_wait" if waited else "short_pause"
    elif call.marks & marks.RESUMED or call.closed_at:
        case = "closed"
    elif waited:
        case = "question" if tool in QUESTION_TOOLS else "long_wait"
    else:
        case = "break" if call.marks & marks.PROMPT else "background"
    if waited and case != "late_retry":
        evidence += f", waiting on {tool or 'a tool'}"
    return Explanation("ttl_expiry", case, evidence, tool or "a tool")


def _command_of(call: Call) -> str:
    """The command or skill that began this call's turn."""
    if not call.marks & marks.SKILL:
        return ""
    return f"/{call.commands[-1]}" if call.commands else "a skill"


def _switch(previous: Call, call: Call) -> Explanation:
    changed = f"model changed from {previous.model} to {call.model}"
    if call.marks & marks.FALLBACK:
        return Explanation("model_switch", "fallback", f"{changed} by an automatic fallback", previous.model)
    if "model" in call.commands:
        return Explanation("model_switch", "model_command", f"{changed} by /model")
    if command := _command_of(call):
        return Explanation("model_switch", "command_model", f"{changed} for {command}", command)
    if call.marks & marks.RESUMED:
        return Explanation("model_switch", "resume_model", f"{changed} at a resume", previous.model)
    if call.waited_on in ("EnterPlanMode", "ExitPlanMode"):
        return Explanation("model_switch", "plan_mode", f"{changed} with plan mode")
    return Explanation("model_switch", "other_switch", changed)


def _upgrade(previous: Call, call: Call, what: str = "") -> Explanation | None:
    if not (previous.version and call.version and previous.version != call.version):
        return None
    case = "upgrade" if supports(previous.version, "tool replay") else "old_upgrade"
    return Explanation("client_upgrade", case, f"client changed from {previous.version} to {call.version}{what}")


def _overflow(call: Call, limit: int) -> Explanation | None:
    if call.positions_added > limit:
        evidence = f"{call.positions_added} blocks were added, besides parallel tools; the API looks back {LOOKBACK}"
        return Explanation("lookback_overflow", "many_blocks", evidence)
    if call.blocks_added > limit and call.at < RUNS_COUNT_ONCE_FROM:
        evidence = f"{call.blocks_added} blocks were added; the API looked back {LOOKBACK}"
        return Explanation("lookback_overflow", "parallel_tools", evidence)
    return None


def _images(previous: Call, call: Call) -> Explanation | None:
    if call.marks & marks.NEW_IMAGE and call.first_context - previous.context - previous.output < SMALLEST_IMAGE_TOKENS:
        return Explanation("prune", "images", "old images were dropped: one was added, and the context did not grow")
    return None


def effort_change(previous: Call, call: Call) -> str:
    """In words, if the rows show one that breaks the cache."""
    if previous.effort and call.effort and previous.effort != call.effort and not call.marks & marks.EFFORT_PER_MESSAGE:
        return f"changed from {previous.effort} to {call.effort}"
    return ""


def _by_parameters(previous: Call, call: Call) -> Explanation | None:
    if change := effort_change(previous, call):
        return Explanation("params_changed", "effort", f"effort {change}")
    if call.marks & marks.FAST and not previous.marks & marks.FAST:
        return Explanation("params_changed", "fast_mode", "fast mode was turned on")
    return None


def _by_change(change: Change, previous: Call, call: Call) -> Explanation:
    if change.layer == "model":
        return Explanation("model_switch", "other_switch", str(change))
    if change.layer == "tools":
        case = "mcp_tool" if change.name.startswith("mcp__") else "built_in_tool"
        name = change.name.split("__")[1] if case == "mcp_tool" else change.name
        if case == "built_in_tool" and change.what not in ("was added", "was removed"):
            case = "client_changed_it"
        return Explanation("tools_changed", case, f"tool {change}", name)
    if change.layer == "params":
        return _by_parameters(previous, call) or Explanation("params_changed", "parameter", str(change), change.name)
    if change.layer == "messages" and (images := _images(previous, call)):
        return images
    if change.layer == "messages" and (change.what == CLEARED or call.marks & marks.PRUNED):
        return Explanation("prune", "client_prune", str(change))
    if change.layer == "messages" and call.marks & marks.REWOUND:
        return Explanation("messages_changed", "rewind", str(change))
    is_unnamed = change.name.startswith(("system block", "message ", "a tool result"))
    return Explanation(
        f"{change.layer}_changed", "client_changed_it" if is_unnamed else "input", str(change), change.name
    )


def from_requests(previous: Call, call: Call, changes: list[Change], respelled: str) -> Explanation:
    """`respelled` describes a message that is a string in one request and a block in the other."""
    change = next((change for change in changes if change.breaks_cache), changes[0] if changes else None)
    if change and change.layer != "model" and (upgrade := _upgrade(previous, call, f": {change}")):
        return upgrade
    ours, theirs = change and _by_change(change, previous, call), SERVER_REASONS.get(call.server_reason)
    if ours and (theirs in (None, ours.cause) or (ours.cause, theirs) == ("prune", "messages_changed")):
        return ours
    if not theirs:
        matched = Explanation("server", "matched", "the request repeated the cached prefix exactly")
        return _overflow(call, LOOKBACK) or matched
    reported = f"the server reported {call.server_reason}"
    if theirs == "messages_changed" and respelled:
        return Explanation(theirs, "respelled", f"{reported}; the suspect is that {respelled}")
    return Explanation(theirs, "changed_on_the_way", f"{reported}, which the logged requests do not show")


def _by_server(previous: Call, call: Call) -> Explanation | None:
    """Its reason stands; the rows may still say who did it."""
    if not (cause := SERVER_REASONS.get(call.server_reason)):
        return None
    ours, reported = _by_rows(previous, call), f"the server reported {call.server_reason}"
    if ours and (ours.cause == cause or (ours.case, cause) == ("images", "messages_changed")):
        return Explanation(cause, ours.case, f"{reported}: {ours.evidence}", ours.name)
    if cause == "tools_changed" and (command := next((name for name in call.commands if name in TOOL_COMMANDS), "")):
        return Explanation(cause, "tools_command", f"{reported} after /{command}", f"/{command}")
    if cause == "messages_changed" and shrinkage(previous, call):
        return Explanation(cause, "client_prune", f"{reported}, and the context shrank")
    return Explanation(cause, "server_reason", reported)


def _by_rows(previous: Call, call: Call) -> Explanation | None:
    shrunk = shrinkage(previous, call)
    if call.marks & marks.FIRST_TOOL_SEARCH and (2, 1, 100) <= version_number(call.version) < (2, 1, 200):
        return Explanation("tools_changed", "first_tool_search", "the session's first ToolSearch loaded tools")
    if shrunk and call.marks & marks.REWOUND:
        return Explanation("messages_changed", "rewind", f"the conversation was rewound by {tokens(shrunk)} tokens")
    if images := _images(previous, call):
        return images
    if shrunk:
        return Explanation("prune", "client_prune", f"the context shrank by {tokens(shrunk)} tokens")
    return _by_parameters(previous, call) or _overflow(call, SURE_OVERFLOW - 1)


def from_rows(previous: Call, call: Call) -> Explanation:
    if upgrade := _upgrade(previous, call):
        return upgrade
    if call.marks & marks.PRUNED:
        return Explanation("prune", "client_prune", "the client marked a microcompaction")
    if call.marks & marks.RESUMED:
        case = "resume" if supports(call.version, "prompt replay") else "old_resume"
        return Explanation("resume", case, "the session was resumed inside the TTL")
    unknown = Explanation("unknown", "no_evidence", "the transcript shows no cause")
    return _by_server(previous, call) or _by_rows(previous, call) or unknown
