"""The one model of a conversation: its calls, and the items that they sent."""

from __future__ import annotations

from msgspec import Struct

from cachehooks.transcript.calls import Call

PROMPT, ATTACHMENT, SUMMARY, TOOL_RESULT = "prompt", "attachment", "summary", "tool result"
REPLY, THINKING, TOOL_INPUT = "reply", "thinking", "tool input"
PREFIX, IMAGE = "prefix", "image"
OUTPUT_KINDS = (REPLY, THINKING, TOOL_INPUT)
TRIMMED_KINDS = (TOOL_RESULT, THINKING)
NEVER = 2**31
# What an item's `name` is the name of.
FILE, PROGRAM, SKILL, SUBAGENT, SERVER = "file", "program", "skill", "subagent", "MCP server"
SYSTEM_PROMPT, BUILT_IN_TOOL, INSTRUCTIONS, NOTICE = "system prompt", "built-in tool", "instruction file", "notice"


class Item(Struct, array_like=True, gc=False):
    """One thing in the context. It holds no text."""

    kind: str
    length: int  # in bytes, as the transcript has it
    entered: int  # the index of the first call that sent it
    left: int = NEVER  # and of the first that no longer did
    tokens: int = 0  # measured, where a call shows it; else the estimate
    estimate: int = 0  # made without that call's usage
    tool: str = ""
    key: str = ""  # what a copy keeps: a result's tool_use_id, or the message id of thinking
    row: str = ""  # of a tool result or of thinking
    offset: int = 0  # of a tool result, in the transcript
    clearable: bool = False  # plain data, with nothing hanging on it
    group: str = ""
    name: str = ""  # a path, or the name of a program, skill, server and so on; never another argument
    is_image: bool = False  # a tool result that is mostly images


class Session(Struct, gc=False):
    """The main thread, or one subagent. Calls on abandoned branches were paid for, so they are here too."""

    calls: list[Call]
    items: list[Item]
    definitions: list[Item] = []  # the system prompt and the tools, where request rows give them; not yet sized
    agent_type: str = ""  # of a subagent that has no file of its own

    def live(self, kinds: tuple[str, ...]) -> list[Item]:
        """Those items that the next request will send, oldest first."""
        return [item for item in self.items if item.kind in kinds and item.left == NEVER]
