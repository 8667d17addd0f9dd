"""What the rows between two calls say about the next one."""

from __future__ import annotations

import re

from msgspec import Struct

from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import TTL_1H, TTL_5M, Call
from cachehooks.transcript.rows import Block, Message, Row

REQUESTED_TTL = {"5m": TTL_5M, "1h": TTL_1H}
ATTACHMENT_MARKS = {"prompt_snapshot": marks.PROMPT_SNAPSHOT, "deferred_tools_delta": marks.DEFERRED_TOOLS}
RESUME_HOOKS = ("SessionStart:resume", "SessionStart:fork")
INTERRUPTED = "[Request interrupted"
# 2.1.266 logs "/compact" like a prompt, before it runs the command.
NO_REQUEST_FOLLOWS = ("<command-name>", "<local-command-", "<bash-", "/compact", INTERRUPTED)
COMMAND_NAME = r"<command-name>/?([\w:.-]{1,60})</command-name>"
EFFORTS = {f'"{level}"'.encode(): level for level in ("low", "medium", "high", "xhigh", "max")}
IMAGE_RESULT = re.compile(rb'\[.{0,2000}?"type"\s*:\s*"(image|document)"', re.DOTALL)
FEWEST_EVICTED_IMAGES = 2
FALLBACK_ROWS = ("model_fallback", "model_refusal_fallback", "model_consent_fallback")
LATEST_TIME = 32_503_680_000  # the year 3000; local time is not defined much further on every system
SLOWEST_FIRST_BLOCK_SECONDS = 1800  # beyond this the request was sent again, as after a laptop's sleep


class Thread(Struct, array_like=True):
    """What has happened in one conversation since its last call."""

    name: str = ""
    marks: int = marks.FIRST
    blocks: int = 0
    parallel_blocks: int = 0  # tool calls and results that follow one of their own kind
    last_tool: str = ""
    images: int = 0  # in the whole history
    first_row: str = ""  # of the last call
    ttl: int = 0
    user_at: float = 0
    awaits_reply: bool = False
    open_tools: int = 0  # asked for and not yet answered
    request: str = ""
    request_at: float = 0
    retried_at: float = 0
    interrupted_at: float = 0  # a request that was sent then was cut off
    unlogged_at: float = 0  # a request that left no call may have been sent then
    closed_at: float = 0
    opened_at: float = 0
    commands: tuple[str, ...] = ()
    chosen_effort: str = ""  # by /effort; it counts only with that command
    rewound_to: str = ""  # a row; it counts only with the REWOUND mark
    searched_tools: bool = False
    size_after_compaction: int = 0
    summarised: bool = False  # the latest compaction wrote a summary, whatever else it kept
    recent_rows: list[str] = []

    @property
    def unanswered_at(self) -> float:
        """When the last request without a reply was sent. Older clients log only the row before it."""
        pending = self.user_at if self.awaits_reply and self.open_tools <= 0 and not self.retried_at else 0
        return max(self.request_at or pending, self.interrupted_at)


def seconds(row: Row) -> float:
    moment = row.timestamp.timestamp() if row.timestamp else 0
    return moment if 0 < moment < LATEST_TIME else 0


def begin_call(key: str, row: Row, message: Message, thread: Thread) -> Call:
    at, started, bits = seconds(row), thread.user_at, thread.marks | marks.UNFINISHED
    if thread.request_at and row.requestRef in (thread.request, None):
        started = thread.request_at
        bits |= marks.REQUEST_LOGGED
    elif thread.retried_at > started:
        started = thread.retried_at
        bits |= marks.RETRIED
    if not started or (at and not 0 <= at - started < SLOWEST_FIRST_BLOCK_SECONDS):
        bits |= marks.RETRIED if 0 < started < at else 0
        started = at
    if row.entrypoint and row.entrypoint.startswith("sdk"):
        bits |= marks.UNATTENDED
    call = Call(
        key, message.model or "unknown", at or started, started, bits, thread.name, row.version or "", thread.blocks
    )
    call.ttl = REQUESTED_TTL.get(row.promptCacheRequested or "", thread.ttl)
    call.positions_added, call.waited_on = thread.blocks - thread.parallel_blocks, thread.last_tool
    if row.requestRef:
        call.request = row.requestRef
    if row.promptCacheRequested == "off":
        call.marks |= marks.CACHING_OFF
    if row.effort:
        call.effort = EFFORTS.get(bytes(row.effort), "")
        if bytes(row.perTurnEffort) in EFFORTS:
            call.marks |= marks.EFFORT_PER_MESSAGE
    if thread.closed_at or thread.opened_at or thread.commands:
        call.closed_at, call.opened_at, call.commands = thread.closed_at, thread.opened_at, thread.commands
        thread.closed_at, thread.opened_at, thread.commands = 0, 0, ()
    thread.marks = thread.blocks = thread.parallel_blocks = thread.open_tools = 0
    thread.last_tool, thread.first_row = "", row.uuid or ""
    thread.user_at = thread.request_at = thread.retried_at = thread.interrupted_at = thread.unlogged_at = 0
    thread.awaits_reply = False
    thread.recent_rows = []
    return call


def on_tool_use(block: Block, thread: Thread) -> None:
    thread.open_tools += 1
    if thread.last_tool:
        thread.parallel_blocks += 1
    thread.last_tool = block.name or "a tool"
    if block.name == "Skill":
        thread.marks |= marks.SKILL
    elif block.name == "ToolSearch" and not thread.searched_tools:
        thread.searched_tools = True
        thread.marks |= marks.FIRST_TOOL_SEARCH


def on_synthetic(row: Row, message: Message, thread: Thread) -> None:
    thread.marks |= marks.SYNTHETIC
    if not row.isApiErrorMessage and opening_of(message).startswith("No response requested"):
        thread.marks |= marks.RESUMED
        thread.interrupted_at = thread.unanswered_at
    thread.awaits_reply = False
    thread.request_at = 0  # a refused request does not touch the cache


def opening_of(message: Message) -> str:
    """The first characters of a message's text."""
    content = message.content
    if isinstance(content, list) and content:
        return bytes(memoryview(content[0].text)[1:200]).decode(errors="replace")
    return content[:200] if isinstance(content, str) else ""


def on_user(row: Row, message: Message, thread: Thread) -> None:
    content = message.content
    if type(content) is list and content and content[0].type == "tool_result":
        thread.blocks += len(content)
        thread.parallel_blocks += len(content) - (not thread.marks & marks.TOOL_RESULT)
        thread.marks |= marks.TOOL_RESULT
        thread.open_tools -= len(content)
        thread.awaits_reply = True
        if IMAGE_RESULT.match(content[0].content):
            _on_image(thread)
    else:
        if type(content) is list and any(block.type == "image" for block in content):
            _on_image(thread)
        thread.blocks += len(content) if type(content) is list and content else 1
        _on_text(row, opening_of(message), thread)
    at = seconds(row)
    if at > thread.user_at:
        thread.user_at = at


def _on_image(thread: Thread) -> None:
    thread.images += 1
    if thread.images > FEWEST_EVICTED_IMAGES:
        thread.marks |= marks.NEW_IMAGE


def is_summary(row: Row) -> bool:
    """Of a user row with text. A hooks module can add to the client's summary."""
    return bool(row.isCompactSummary) or row.rowSource == "hook"


def _on_text(row: Row, opening: str, thread: Thread) -> None:
    if row.isCompactSummary and not row.copyOf:
        thread.summarised = True
    if is_summary(row) or (row.isMeta and not opening.startswith("<local-command-")):
        return
    if not opening.startswith(f"{INTERRUPTED} by user for tool use"):  # a tool that is refused sends nothing
        thread.interrupted_at = thread.unanswered_at
    if row.parentUuid and thread.recent_rows and row.parentUuid not in reversed(thread.recent_rows):
        if not opening.startswith((INTERRUPTED, "<task-notification>")):
            thread.marks |= marks.REWOUND
            thread.rewound_to = row.parentUuid
    thread.request_at = thread.retried_at = thread.open_tools = 0
    thread.awaits_reply = not opening.startswith(NO_REQUEST_FOLLOWS)
    if thread.awaits_reply and not opening.startswith("<task-notification>"):
        thread.marks |= marks.PROMPT
    if opening.startswith("<command-message>"):
        thread.marks |= marks.SKILL
    if opening.startswith("<local-command-stdout>") and thread.commands[-1:] == ("effort",):
        level = re.search(r"effort level to (\w+)", opening)
        thread.chosen_effort = level[1] if level and level[1] in EFFORTS.values() else ""
    if opening.startswith("<command-") and (named := re.search(COMMAND_NAME, opening)):
        thread.commands = (*thread.commands[-7:], named[1])
        if named[1] == "effort":
            thread.chosen_effort = ""
        elif named[1] == "exit":
            thread.marks |= marks.RESUMED
            _on_exit(seconds(row), thread)


def _on_exit(at: float, thread: Thread) -> None:
    thread.closed_at = thread.closed_at or max(1, at)


def on_hook(name: str | None, row: Row, thread: Thread) -> None:
    if name in RESUME_HOOKS:
        thread.marks |= marks.RESUMED
        thread.opened_at = seconds(row)


def on_event(row: Row, thread: Thread) -> None:
    if row.attachment:
        thread.marks |= ATTACHMENT_MARKS.get(row.attachment.type or "", 0)
        on_hook(row.attachment.hookName, row, thread)
    elif row.type == "cost-state":  # written as the client leaves a session; it has no time of its own
        _on_exit((row.startTime + row.totalDuration) / 1000, thread)
    elif row.type == "api-request":
        thread.request, thread.request_at = row.id or "", seconds(row)
        if not row.base:
            thread.marks |= marks.RESTARTED
    elif row.subtype == "compact_boundary":
        thread.marks = thread.marks & ~marks.TRIMMED | marks.COMPACTED
        thread.images, thread.summarised = 0, False
        thread.size_after_compaction = (row.compactMetadata and row.compactMetadata.postTokens) or 0
    elif row.subtype == "microcompact_boundary":
        thread.marks |= marks.PRUNED
    elif row.subtype == "away_summary":
        thread.unlogged_at = seconds(row)
    elif row.subtype in FALLBACK_ROWS:
        thread.marks |= marks.FALLBACK
    elif row.subtype == "api_error":
        thread.retried_at, thread.request_at = seconds(row), 0
