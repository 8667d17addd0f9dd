"""What each cause is called, and what would have avoided it."""

from typing import NamedTuple


class Cause(NamedTuple):
    label: str
    remedy: str


CAUSES = {
    "ttl_expiry": Cause("Expired cache", "Run /compact before a break, or /clear after one."),
    "model_switch": Cause("Model switch", "Switch models right after /compact or /clear, or use a subagent."),
    "prune": Cause("Prune by the client", "Run /compact before the context nears its limit."),
    "resume": Cause("Resume", "Leave the session open, or check `cachehooks diff --now` before resuming."),
    "client_upgrade": Cause("Client upgrade", "Finish or compact a large session before resuming it on a new client."),
    "tools_changed": Cause("Tools changed", "Set up MCP servers and denied tools before a session, not during it."),
    "system_changed": Cause("System prompt changed", "Change output style and language between sessions."),
    "messages_changed": Cause("History changed", "Rewinds and edits to earlier context rewrite all that follows."),
    "params_changed": Cause("Parameters changed", "Choose effort and fast mode at the start of a session."),
    "lookback_overflow": Cause("Too many blocks at once", "Ask for fewer parallel tool calls in one step."),
    "server": Cause("Server", "Nothing: the request was unchanged, so it was not you."),
    "unknown": Cause("Unknown", "Clients from about 2.1.300 log their requests, which shows the cause."),
}
DOUBLE_WRITE = "Double write: the context had just been rewritten, and pruning then would have been free."

# Writes that are no miss.
ORDINARY_WRITES = {
    "growth": "Ordinary growth",
    "first_call": "First calls",
    "compaction": "After compaction",
    "skill_load": "Skill loads",
}


def label_of(cause: str) -> str:
    return ORDINARY_WRITES.get(cause) or CAUSES[cause].label


def remedy_for(cause: str) -> str:
    return CAUSES[cause].remedy if cause in CAUSES else "Nothing: this is new content."
