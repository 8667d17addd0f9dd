"""What each cause is called; and for each kind of evidence, who did it and what would have avoided it."""

from __future__ import annotations

from typing import Literal, NamedTuple

from cachehooks.cache.misses import Explanation
from cachehooks.system.versions import supports

LABELS = {
    "ttl_expiry": "Expired cache",
    "model_switch": "Model switch",
    "prune": "Prune by the client",
    "resume": "Resume",
    "client_upgrade": "Client upgrade",
    "tools_changed": "Tools changed",
    "system_changed": "System prompt changed",
    "messages_changed": "History changed",
    "params_changed": "Parameters changed",
    "lookback_overflow": "Too many blocks at once",
    "server": "Server",
    "unknown": "Unknown",
}
# Writes that are no miss.
ORDINARY_WRITES = {
    "growth": "Ordinary growth",
    "first_call": "First calls",
    "compaction": "After compaction",
    "skill_load": "Skill loads",
}
DOUBLE_WRITE = "Double write: the context had just been rewritten, and pruning then would have been free."
USER, COMMAND, SUBAGENT, TOOL, CLIENT, GATEWAY = (
    "you",
    "a command",
    "a subagent",
    "a waiting tool",
    "the client",
    "a gateway",
)
SERVER, NOBODY_KNOWN = "the server", "unknown"
# How a remedy's saving is worked out: all of the miss, none, or by the price of the remedy.
Means = Literal["all", "none", "compaction", "pings", "main 1h", "subagent 1h"]
UPGRADE = "Run `claude update`: "
MAIN_1H = 'Set "promptCacheTtl": "1h" in settings.json; writes then cost 60% more.'
KEEP_WARM = "`[keep_warm] enabled = true` in config.toml pings the cache for up to two hours"


class Case(NamedTuple):
    who: str
    when: str  # completes "N misses ..."
    remedy: str  # {name} comes from the explanation
    means: Means = "all"
    fixed_by: str = ""  # a feature in versions.SINCE; the remedy is then to upgrade


CASES = {
    "exported": Case(
        NOBODY_KNOWN,
        "in an export without evidence",
        "The export does not hold the evidence. Export again, or run `cachehooks misses` where it happened.",
        "none",
    ),
    "break": Case(
        USER,
        "after a break",
        "Run /compact before a break, or set `[compact_before_expiry] enabled = true`.",
        "compaction",
    ),
    "closed": Case(USER, "while the session was closed", "Run /compact before you exit a large session.", "compaction"),
    "short_pause": Case(USER, "in pauses of under an hour on the 5m TTL", MAIN_1H, "main 1h"),
    "short_wait": Case(TOOL, "while a tool ran or awaited approval, on the 5m TTL", MAIN_1H, "main 1h"),
    "long_wait": Case(
        TOOL,
        "while a tool ran or awaited approval",
        f'The turn waited on {{name}}. If that was for approval, add it to "permissions.allow"; {KEEP_WARM}.',
        "pings",
    ),
    "question": Case(USER, "while a question awaited your answer", f"{{name}} waited for you; {KEEP_WARM}.", "pings"),
    "background": Case(TOOL, "before background work woke the session", f"For such waits, {KEEP_WARM}.", "pings"),
    "late_retry": Case(SERVER, "while a request was retried", "Nothing: the API or the network was down.", "none"),
    "subagent_pause": Case(
        SUBAGENT,
        "inside subagents, whose TTL is 5m",
        'Set "subagentPromptCacheTtl": "1h" in settings.json.',
        "subagent 1h",
    ),
    "subagent_long_pause": Case(
        SUBAGENT, "in subagents that waited over an hour", "Nothing: no TTL is long enough for that wait.", "none"
    ),
    "model_command": Case(
        USER, "after /model", "Use /model right after /compact or /clear, or give the work to a subagent."
    ),
    "command_model": Case(
        COMMAND,
        "because a command names its own model",
        "Remove `model:` from the front matter of {name}, or add `context: fork` so that it runs in a subagent.",
    ),
    "fallback": Case(
        CLIENT,
        "at an automatic fallback",
        "That was automatic. `/model {name}` goes back, and inside the TTL it finds the old cache.",
        "none",
    ),
    "resume_model": Case(USER, "at a resume onto another model", "Resume with `--model {name}`."),
    "plan_mode": Case(
        CLIENT, "as plan mode changed the model", 'Set "model" in settings.json to one model, not opusplan.'
    ),
    "other_switch": Case(
        NOBODY_KNOWN,
        "at a switch that no command shows",
        "If you switched, do so right after /compact or /clear.",
        "none",
    ),
    "upgrade": Case(
        CLIENT, "at a resume on a new client", "Run /compact before you restart into a new client.", "compaction"
    ),
    "old_upgrade": Case(
        CLIENT,
        "at a resume on a new client",
        f"{UPGRADE}from 2.1.350 a resume survives an upgrade.",
        "all",
        "tool replay",
    ),
    "resume": Case(USER, "at a resume", "Before resuming, `cachehooks diff --now` names what has changed."),
    "old_resume": Case(
        CLIENT, "at a resume", f"{UPGRADE}from 2.1.267 a resume replays the recorded prompt.", "all", "prompt replay"
    ),
    "client_prune": Case(
        CLIENT,
        "as the client cleared old results",
        "Run /compact earlier, before the client has to clear results.",
        "compaction",
    ),
    "futile_compaction": Case(
        CLIENT, "at a compaction that freed nothing", "Use /clear, or /rewind to before the large message that it kept."
    ),
    "images": Case(
        CLIENT,
        "as old images were dropped",
        "The request was at its limit for images. Run /compact, or have a subagent look at screenshots.",
    ),
    "first_tool_search": Case(
        CLIENT,
        "at a session's first ToolSearch",
        f"{UPGRADE}from 2.1.200 that keeps the cache.",
        "all",
        "stable tool search",
    ),
    "mcp_tool": Case(
        USER,
        "as an MCP server came or went",
        "Connect or disable the MCP server {name} before a session; with ENABLE_TOOL_SEARCH=true that keeps the cache.",
    ),
    "built_in_tool": Case(
        USER,
        "as a tool was denied or allowed",
        'Change "permissions.deny" for {name} between sessions, or after /compact.',
    ),
    "tools_command": Case(
        USER, "after a command changed the tools", "Use {name} at a session's start, or after /compact."
    ),
    "effort": Case(USER, "after a change of effort", "Use /effort at a session's start, or right after /compact."),
    "fast_mode": Case(USER, "as fast mode was turned on", "Use /fast at a session's start, or right after /compact."),
    "parameter": Case(
        USER, "after a change of parameters", "Choose {name} at a session's start, or right after /compact."
    ),
    "input": Case(
        USER, "after an input of the prompt changed", "Change {name} between sessions, or right after /compact."
    ),
    "rewind": Case(
        USER, "after a rewind", "Nothing: the rewind went back to a point that was no longer cached.", "none"
    ),
    "client_changed_it": Case(
        CLIENT,
        "as the client changed its own request",
        "Nothing of yours; `cachehooks diff --full` shows the change.",
        "none",
    ),
    "respelled": Case(
        CLIENT, "as the client resent a message in another form", "Nothing of yours; /feedback reports it.", "none"
    ),
    "changed_on_the_way": Case(
        GATEWAY,
        "as the request changed on its way",
        "A proxy or gateway edits requests. Compare a session without ANTHROPIC_BASE_URL.",
    ),
    "parallel_tools": Case(
        SERVER,
        "after many parallel tools",
        "Nothing now: the API has since come to count parallel tools as one.",
        "none",
    ),
    "many_blocks": Case(
        CLIENT, "after one step added many blocks", "Attach fewer than 20 files or images to one prompt."
    ),
    "matched": Case(SERVER, "on an unchanged request", "Nothing: the server dropped an entry early.", "none"),
    "server_reason": Case(
        NOBODY_KNOWN,
        "for a reason that only the server gave",
        f"{UPGRADE}from 2.1.300 the request is logged.",
        "none",
        "request rows",
    ),
    "no_evidence": Case(
        NOBODY_KNOWN, "with no evidence", f"{UPGRADE}from 2.1.300 the request is logged.", "none", "request rows"
    ),
    "study": Case(NOBODY_KNOWN, "by the study's rule", "Without --rule study, the evidence names a remedy.", "none"),
}


def label_of(cause: str) -> str:
    return ORDINARY_WRITES.get(cause) or LABELS[cause]


def is_past(case: Case, newest_version: str) -> bool:
    """The user's client no longer has this fault."""
    return bool(case.fixed_by) and supports(newest_version, case.fixed_by)


def remedy_for(why: Explanation, newest_version: str) -> str:
    case = CASES[why.case]
    if not is_past(case, newest_version):
        return case.remedy.replace("{name}", why.name)
    if case.who == NOBODY_KNOWN:
        return "Nothing is known: this call's request was not logged."
    return f"Nothing now: the client that you have, {newest_version}, no longer does this."
