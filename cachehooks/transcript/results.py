"""The tool results in a session's present history, and whether anything that matters hangs on them."""

from __future__ import annotations

from typing import Any, NamedTuple

from cachehooks.system.json_text import dig, parse_object
from cachehooks.transcript.lines import lines_backwards, lines_of, open_transcript

CHARACTERS_PER_TOKEN = 4
# Tools whose results are data. The others carry a skill, a plan, a user's answer or tool definitions.
DATA_TOOLS = ("Read", "Bash", "PowerShell", "Grep", "Glob", "WebFetch", "WebSearch", "Edit", "Write", "Agent", "Task")
# Attachments that the model never sees, or that the client writes again by itself.
DISPOSABLE_ATTACHMENTS = (
    "prompt_snapshot",
    "total_tokens_reminder",
    "silent_turn_reminder",
    "task_reminder",
    "todo_reminder",
    "hook_system_message",
)
DISPOSABLE_SYSTEM_ROWS = ("informational", "turn_duration", "stop_hook_summary", "api_error")


class Result(NamedTuple):
    row: str
    offset: int
    tool_use_id: str
    tool: str
    tokens: int


def _history_start(path: str) -> int:
    for offset, line in lines_backwards(path, b"compact_boundary"):
        row = parse_object(line) or {}
        if row.get("subtype") == "compact_boundary" and not row.get("isSidechain"):
            return offset
    return 0


def _text_length(result: dict[str, Any]) -> int | None:
    """None for a result that holds more than text, or an instruction."""
    content = result.get("content")
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    if not isinstance(blocks, list) or any(dig(block, "type") != "text" for block in blocks):
        return None
    texts = [str(block.get("text")) for block in blocks]
    return None if any("<system-reminder>" in text for text in texts) else sum(map(len, texts))


def _is_disposable(row: dict[str, Any]) -> bool:
    if row.get("type") == "system":
        return row.get("subtype") in DISPOSABLE_SYSTEM_ROWS
    kind = dig(row, "attachment", "type")
    silent_hook = kind == "hook_success" and not dig(row, "attachment", "content") and not row.get("rendered")
    return row.get("type") == "progress" or silent_hook or kind in DISPOSABLE_ATTACHMENTS


class _History:
    def __init__(self) -> None:
        self.tools: dict[str, str] = {}
        self.results: dict[str, Result] = {}
        self.owner: dict[str, str] = {}  # each row's nearest message, by parent links
        self.latest = ""  # the nearest message in file order
        self.anchors: set[str] = set()

    def add(self, row: dict[str, Any], offset: int) -> None:
        uuid, content = str(row["uuid"]), dig(row, "message", "content")
        blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
        if row.get("type") not in ("user", "assistant") or row.get("isMeta"):
            self.owner[uuid] = self.owner.get(str(row.get("parentUuid")), "")
            if not _is_disposable(row):  # clearing a result drops every row that follows it
                self.anchors.update((self.owner[uuid], self.latest))
            return
        self.owner[uuid] = self.latest = uuid
        self.tools.update((str(b.get("id")), str(b.get("name"))) for b in blocks if b.get("type") == "tool_use")
        if len(blocks) == 1 and blocks[0].get("type") == "tool_result" and not blocks[0].get("is_error"):
            use_id, length = str(blocks[0].get("tool_use_id")), _text_length(blocks[0])
            tool = self.tools.get(use_id, "")
            if length and (tool in DATA_TOOLS or tool.startswith("mcp__")):
                self.results[uuid] = Result(uuid, offset, use_id, tool, length // CHARACTERS_PER_TOKEN)


def tool_results(path: str) -> list[tuple[Result, bool]]:
    """Each plain result since the last compaction, oldest first, and whether it is safe to clear."""
    history = _History()
    with open_transcript(path) as file:
        offset = file.seek(_history_start(path))
        for line in lines_of(file):
            row = parse_object(line)
            if row is None and line.strip():
                history.anchors.add(history.latest)  # it might have been anything
            elif row and row.get("uuid") and not row.get("isSidechain"):
                history.add(row, offset)
            offset += len(line)
    history.anchors.add(history.latest)  # what follows the last message may not be written yet
    return [(result, result.row not in history.anchors) for result in history.results.values()]
