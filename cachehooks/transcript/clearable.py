"""Which tool results hold only data, and which rows can go with one."""

from __future__ import annotations

import msgspec

from cachehooks.transcript.rows import DECODE_ERRORS, Block, Row

# The other tools return a skill, a plan, a user's answer or tool definitions.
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
LONGEST_EMPTY_VALUE = len("null")
IMAGE_BLOCKS = ("image", "document")
IMAGE_BYTES = 4_000  # of text with about as many tokens; the size of its data says nothing

_decode_blocks = msgspec.json.Decoder(list[Block]).decode


def block_length(block: Block) -> int:
    return len(block.text) if block.type == "text" else IMAGE_BYTES


def read_result(block: Block, tool: str) -> tuple[int, bool, bool]:
    """The result's length, whether it is plain text with no error or instruction, and whether it is mostly images."""
    content = bytes(block.content)
    length, is_text, images = len(content), content.startswith(b'"'), 0
    if content.startswith(b"["):
        try:
            parts = _decode_blocks(content)
        except DECODE_ERRORS:
            return length, False, False
        length, is_text = sum(map(block_length, parts)), all(part.type == "text" for part in parts)
        images = 0 if is_text else sum(part.type in IMAGE_BLOCKS for part in parts)
    from_data_tool = tool in DATA_TOOLS or tool.startswith("mcp__")
    is_data = is_text and from_data_tool and not block.is_error and b"<system-reminder>" not in content
    return length, is_data, 2 * images * IMAGE_BYTES > length


def is_silent_hook(row: Row) -> bool:
    if not row.attachment or row.attachment.type != "hook_success":
        return False
    return len(row.attachment.content) <= LONGEST_EMPTY_VALUE and len(row.rendered) <= LONGEST_EMPTY_VALUE


def is_disposable(row: Row) -> bool:
    """Clearing a result drops every row that follows it, up to the next message."""
    if row.attachment:
        return row.attachment.type in DISPOSABLE_ATTACHMENTS or is_silent_hook(row)
    return row.type == "progress" or (row.type == "system" and row.subtype in DISPOSABLE_SYSTEM_ROWS)
