"""Which changed inputs break the cache, on the client that the transcript shows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from cachehooks.cache.prefix import LAYERS, Change
from cachehooks.fingerprint.denials import NEVER_DEFERRED_TOOLS
from cachehooks.fingerprint.log import Fingerprint
from cachehooks.pricing.models import can_stop_thinking, surely_differ
from cachehooks.system.versions import supports
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import Call
from cachehooks.transcript.lines import lines_backwards

ALWAYS, UNLESS_REPLAYED, NEVER = "always", "unless the client replays its recorded prompt", "never"
# kind of input: (layer, when a change breaks the cache)
EFFECTS = {
    "model": ("model", ALWAYS),
    "effort": ("params", ALWAYS),  # unless the model takes it per message
    "thinking": ("params", ALWAYS),
    "caching": ("params", ALWAYS),
    "client": ("tools", ALWAYS),  # unless it replays its recorded tools
    "denied tool": ("tools", ALWAYS),
    "tool search": ("tools", ALWAYS),  # if it really flips
    "mcp": ("tools", ALWAYS),  # if tool search is off
    "ttl": ("tools", UNLESS_REPLAYED),
    "git": ("system", UNLESS_REPLAYED),
    "system prompt": ("system", UNLESS_REPLAYED),
    "prompt flag": ("system", UNLESS_REPLAYED),
    "instructions": ("messages", UNLESS_REPLAYED),
    "date": ("messages", UNLESS_REPLAYED),
    "on demand": ("messages", NEVER),
    "skill": ("messages", NEVER),
    "agent": ("messages", NEVER),
    "plugin": ("messages", NEVER),
}
SEEN_SINCE_REVISION_1 = ("denied tool", "instructions", "effort", "thinking")
SNAPSHOT_WITHIN_BYTES = 32 * 2**20


class Client(NamedTuple):
    """How the client behaved before the resume."""

    replays_prompt: bool
    defers_tools: bool
    model: str
    effort: str  # of the last call; empty if that is not known
    keys_on_effort: bool
    appends_instructions: bool  # an edit is added to the history, even if the prompt is not replayed


class ChangedInput(NamedTuple):
    change: Change
    sure: bool
    kind: str


def observe_client(before: Fingerprint, calls: Sequence[Call], transcript: str) -> Client:
    seen = 0
    for call in calls:
        seen |= call.marks
    replays = bool(seen & marks.PROMPT_SNAPSHOT)
    if not replays and supports(before.version, "prompt replay"):
        replays = not calls
        replays = replays or _has_row(transcript, b'"prompt_snapshot"')
    appends = replays or (
        supports(before.version, "prompt replay") and _has_row(transcript, b'"attachment":{"type":"instructions"')
    )
    defers = before.tool_search is not False and bool(seen & marks.DEFERRED_TOOLS or replays or before.tool_search)
    if not calls:
        return Client(replays, defers, before.model, before.effort, not replays, appends)
    last = calls[-1]
    return Client(replays, defers, last.model, last.effort, not last.marks & marks.EFFORT_PER_MESSAGE, appends)


def _has_row(transcript: str, text: bytes) -> bool:
    try:
        return any(lines_backwards(transcript, text, SNAPSHOT_WITHIN_BYTES))
    except OSError:
        return False


def changed_inputs(before: Fingerprint, after: Fingerprint, client: Client) -> list[ChangedInput]:
    """Breaking changes first, each group in the order of the prefix."""
    old, new = ({(item.kind, item.name): item.hash for item in side.inputs} for side in (before, after))
    found = []
    for kind, name in new | old:
        was, now = old.get((kind, name)), new.get((kind, name))
        if kind == "model":
            if (after.model_is_pinned or was != now) and surely_differ(after.model, client.model):
                change = Change("model", name, f"changed from {client.model} to {after.model}")
                found.append(ChangedInput(change, after.model_is_pinned, kind))
        elif was != now and kind in EFFECTS and name not in before.unseen + after.unseen:
            what = "was added" if was is None else "was removed" if now is None else "changed"
            if kind == "client":
                if not (before.version and after.version):
                    continue
                what += f" from {before.version} to {after.version}"
            breaks, sure = _effect(kind, name, before, after, client)
            sure = sure and (before.revision == after.revision or kind not in SEEN_SINCE_REVISION_1)
            found.append(ChangedInput(Change(EFFECTS[kind][0], name, what, breaks), breaks and sure, kind))
    return sorted(found, key=lambda item: (not item.change.breaks_cache, LAYERS.index(item.change.layer)))


def _effect(kind: str, name: str, before: Fingerprint, after: Fingerprint, client: Client) -> tuple[bool, bool]:
    """(breaks the cache, and surely so)"""
    if kind == "tool search":
        flips = after.tool_search is False if client.defers_tools else bool(after.tool_search or client.replays_prompt)
        return flips, after.tool_search is False
    if kind == "client":
        replays_tools = client.replays_prompt and all(supports(s.version, "tool replay") for s in (before, after))
        return not replays_tools, not (client.replays_prompt and supports(after.version, "prompt replay"))
    if kind == "effort":
        is_same = bool(after.effort) and after.effort == client.effort
        return client.keys_on_effort and not is_same, bool(after.effort and client.effort)
    if kind == "thinking":
        return True, can_stop_thinking(client.model)
    if kind == "mcp":  # a server may fail to start or offer no tools
        return not client.defers_tools, False
    if kind == "denied tool":
        tool = name.rpartition(" ")[2]
        return not (client.defers_tools and tool.startswith("mcp__")), tool in NEVER_DEFERRED_TOOLS
    if kind == "instructions" and client.appends_instructions:
        return False, False
    when = EFFECTS[kind][1]
    if when != UNLESS_REPLAYED:
        return when == ALWAYS, True
    replayed = client.replays_prompt and (after.replays_prompt or kind != "prompt flag")
    return not replayed, bool(before.version) and not supports(before.version, "prompt replay")
