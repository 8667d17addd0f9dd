"""Builds sessions from rows: what enters the context, and what a rewind, a prune or a compaction takes out."""

from __future__ import annotations

import re
from math import inf
from typing import BinaryIO, NamedTuple

from cachehooks.transcript import calls as marks
from cachehooks.transcript import session as kinds
from cachehooks.transcript.calls import SMALLEST_LOSS, Call
from cachehooks.transcript.clearable import IMAGE_BLOCKS, block_length, is_disposable, is_silent_hook, read_result
from cachehooks.transcript.lines import lines_backwards, lines_of, open_transcript
from cachehooks.transcript.parts import Lengths, attachment_lengths, definition_lengths
from cachehooks.transcript.rows import Block, Message, Row, salvage_row
from cachehooks.transcript.scan import Scan
from cachehooks.transcript.session import Item, Session
from cachehooks.transcript.sizes import size_items
from cachehooks.transcript.subjects import NO_SUBJECT, Subject, subject_of
from cachehooks.transcript.thread import COMMAND_NAME, Thread, is_summary, opening_of

UNSENT_ATTACHMENTS = ("prompt_snapshot", "hook_system_message")
ROW_WRAPPING_BYTES = 400
# User rows that no person wrote, by how they start.
NOTICES = {"<task-notification>": "task_notification", "<local-command-": "command_output", "<bash-std": "shell_output"}
TRIMS_WITHIN_BYTES = 64 * 2**20


class BranchPoint(NamedTuple):
    """The conversation as it was before a prompt or command. A rewind hangs the next one on the same row."""

    items: int
    call: Call | None


class Branch:
    """Follows one thread, keeping the items of its live branch."""

    def __init__(self, shapes: dict[str, Lengths]) -> None:
        self.session = Session([], [])
        self.shapes = shapes  # of the whole file, by hash
        self.next_shape = self.shape = ""
        self.definitions: dict[Subject, Item] = {}
        self.is_compacted = False
        self.skill = ""  # whose text comes in the next meta row
        self.live: list[Item] = []
        self.last_call: Call | None = None
        self.predecessors: list[Call | None] = []
        self.points: dict[str, BranchPoint] = {}  # by parent row, oldest first
        self.aliases: dict[str, str] = {}  # rows that are no message and hang on a branch point
        self.tools: dict[bytes, Item] = {}  # the inputs, by tool_use_id
        self.results: dict[str, Item] = {}  # by a result's row, and by the rows that hang on it
        self.latest_result: Item | None = None  # while no other message has followed it

    def add_call(self, call: Call) -> None:
        if self.next_shape != self.shape:
            self._change_definitions()
        self.predecessors.append(self.last_call)
        self.session.calls.append(call)
        self.last_call = call

    def add_row(self, row: Row, offset: int, line: bytes) -> None:
        message = row.message
        if row.type == "assistant" and message:
            self.latest_result, self.skill = None, ""
            self._reply(row, message)
        elif row.type == "user" and message:
            self._user(row, message, offset)
        elif row.subtype == "compact_boundary":
            self._cut(BranchPoint(0, None))
            self.is_compacted = True
            self.points, self.aliases, self.results = {}, {}, {}
            self.tools = {key: use for key, use in self.tools.items() if use.group == kinds.SUBAGENT}
        elif row.type == "api-request-shape":
            self.shapes[row.shapeHash or ""] = definition_lengths(line)
        elif row.type == "api-request":
            self.next_shape = row.shapeHash or ""
        elif row.uuid or row.type == "unreadable":
            self._other(row, line)

    def finish(self) -> Session:
        if self.latest_result:  # what follows it may not be written yet
            self.latest_result.clearable = False
        size_items(self.session.items, self.session.calls, [*self.predecessors, self.last_call])
        if self.is_compacted:
            _carry_over_trims(self.session.items)
        _apply_prunes(self.session, self.predecessors)
        return self.session

    def _add(self, kind: str, length: int) -> Item:
        item = Item(kind, length, len(self.session.calls))
        self.session.items.append(item)
        self.live.append(item)
        return item

    def _add_named(self, kind: str, length: int, subject: Subject) -> None:
        item = self._add(kind, length)
        item.group, item.name = subject

    def _change_definitions(self) -> None:
        self.shape, number = self.next_shape, len(self.session.calls)
        if not (lengths := self.shapes.get(self.shape)):
            return
        for subject, item in list(self.definitions.items()):
            if lengths.get(subject) != item.length:
                self.definitions.pop(subject).left = number
        for (group, name), length in lengths.items():
            if (group, name) not in self.definitions:
                item = self.definitions[group, name] = Item(kinds.PREFIX, length, number, group=group, name=name)
                self.session.definitions.append(item)

    def agent_type(self, use_id: bytes) -> str:
        """Of the subagent that this tool call started; without an id, of the latest one."""
        uses = (self.tools.get(use_id),) if use_id else reversed(self.tools.values())
        return next((use.name for use in uses if use and use.group == kinds.SUBAGENT), "")

    def _cut(self, point: BranchPoint) -> None:
        for item in self.live[point.items :]:
            item.left, item.row = len(self.session.calls), ""
        del self.live[point.items :]
        self.last_call = point.call

    def _reply(self, row: Row, message: Message) -> None:
        for block in message.content if type(message.content) is list else ():
            if block.type == "text":
                self._add(kinds.REPLY, len(block.text))
            elif block.input:
                item = self.tools[bytes(block.id)] = self._add(kinds.TOOL_INPUT, len(block.input))
                item.tool = block.name or ""
                item.group, item.name = subject_of(item.tool, block.input)
            elif block.type in ("thinking", "redacted_thinking"):
                item = self._add(kinds.THINKING, len(block.thinking))
                item.key, item.row, item.clearable = message.id or "", row.uuid or "", len(message.content or ()) == 1
            else:
                self._add(kinds.REPLY, len(block.content))

    def _user(self, row: Row, message: Message, offset: int) -> None:
        content = message.content or ""
        if isinstance(content, list) and content[0].type == "tool_result":
            for block in content:
                self.latest_result = self._result(block, row, offset, is_alone=len(content) == 1)
            return
        self._follow_rewind(row.parentUuid or "")
        if row.isMeta:
            self._hang(row, keeps_result=True)
        else:
            self.latest_result = None
        kind, subject = self._author(row, opening_of(message))
        if isinstance(content, str):
            self._add_named(kind, len(content.encode()), subject)
            return
        self._add_named(kind, sum([block_length(b) for b in content if b.type not in IMAGE_BLOCKS]), subject)
        for block in content:
            if block.type in IMAGE_BLOCKS:
                self._add(kinds.IMAGE, block_length(block))

    def _author(self, row: Row, opening: str) -> tuple[str, Subject]:
        """The kind and subject of a user row that is no tool result."""
        if is_summary(row):
            return kinds.SUMMARY, NO_SUBJECT
        if notice := next((name for start, name in NOTICES.items() if opening.startswith(start)), ""):
            return kinds.ATTACHMENT, (kinds.NOTICE, notice)
        if row.isMeta:
            skill, self.skill = self.skill, ""
            return kinds.ATTACHMENT, (kinds.SKILL, skill) if skill else (kinds.NOTICE, "")
        typed = opening.startswith("<command-message>") and re.search(COMMAND_NAME, opening)
        self.skill = typed[1] if typed else ""
        return kinds.PROMPT, (kinds.SKILL, self.skill) if typed else NO_SUBJECT

    def _result(self, block: Block, row: Row, offset: int, is_alone: bool) -> Item:
        if block.type != "tool_result":
            return self._add(kinds.ATTACHMENT, block_length(block))
        use_id = bytes(block.tool_use_id)
        use = self.tools.get(use_id)
        tool = use.tool if use else ""
        length, is_data, is_image = read_result(block, tool)
        item = self.results[row.uuid or "-"] = self._add(kinds.TOOL_RESULT, length)
        item.tool, item.row, item.offset = tool, row.uuid or "", offset
        item.key = use_id.decode(errors="replace").strip('"')
        item.clearable, item.is_image = is_data and is_alone and bool(row.uuid), is_image
        if use:
            item.group, item.name = use.group, use.name
            if use.group == kinds.SKILL:
                self.skill = use.name
        return item

    def _follow_rewind(self, parent: str) -> None:
        parent = self.aliases.get(parent, parent)
        if point := self.points.get(parent):
            self._cut(point)
            while next(reversed(self.points)) != parent:
                self.points.popitem()
        elif parent or not self.points:
            self.points[parent] = BranchPoint(len(self.live), self.last_call)

    def _other(self, row: Row, line: bytes) -> None:
        parent = self.aliases.get(row.parentUuid or "", row.parentUuid)
        if parent and parent in self.points and row.uuid:
            self.aliases[row.uuid] = parent
        self._hang(row, keeps_result=not is_disposable(row))
        if row.attachment and row.attachment.type not in UNSENT_ATTACHMENTS and not is_silent_hook(row):
            whole = len(row.rendered) or max(0, len(line) - ROW_WRAPPING_BYTES)
            kind, lengths = attachment_lengths(row.attachment.type or "", line, whole)
            for subject, length in lengths.items():
                self._add_named(kind, length, subject)

    def _hang(self, row: Row, keeps_result: bool) -> None:
        """The client may tie the row to a result by its parent link or by its place in the file."""
        if owner := self.results.get(row.parentUuid or ""):
            self.results[row.uuid or "-"] = owner
        for result in (owner, self.latest_result) if keeps_result else ():
            if result:
                result.clearable = False


def _carry_over_trims(items: list[Item]) -> None:
    """A trim writes the items that it keeps again, and no call measures them a second time."""
    earlier: dict[str, Item] = {}
    for item in items:
        if item.key:
            original = earlier.get(item.key)
            if original and original.tokens and original.left == item.entered and original.length == item.length:
                item.tokens = original.tokens
            earlier[item.key] = item


def _apply_prunes(session: Session, predecessors: list[Call | None]) -> None:
    """The client does not say what it pruned. Older models lose their thinking at a prompt; then old results go."""
    oldest = 0
    for number, (previous, call) in enumerate(zip(predecessors, session.calls)):
        shrunk = previous.context - call.first_context if previous else 0
        if shrunk < SMALLEST_LOSS:
            continue
        while oldest < len(session.items) and session.items[oldest].left <= number:
            oldest += 1
        for kind in (kinds.THINKING, kinds.TOOL_RESULT) if call.marks & marks.PROMPT else (kinds.TOOL_RESULT,):
            for index in range(oldest, len(session.items)):
                item = session.items[index]
                if shrunk <= 0 or item.entered >= number:
                    break
                if item.kind == kind and item.left > number:
                    item.left, shrunk = number, shrunk - item.tokens


def scan_sessions(file: BinaryIO, scan: Scan, until: float = inf) -> dict[str, Session]:
    """Runs a new scan, and gives each thread's session by its name."""
    branches: dict[str, Branch] = {}
    shapes: dict[str, Lengths] = {}
    calls, seen = scan.calls, 0

    def listen(row: Row, thread: Thread, offset: int, line: bytes) -> None:
        nonlocal seen
        branch = branches.get(thread.name)
        if branch is None:
            branch = branches[thread.name] = Branch(shapes)
            if thread.name and "" in branches:
                branch.session.agent_type = branches[""].agent_type(bytes(row.parentToolUseID))
        if len(calls) > seen:
            branch.add_call(calls[seen])
            seen += 1
        branch.add_row(row, offset, line)

    scan.read(file, until, listen)
    return {name: branch.finish() for name, branch in branches.items()}


def _last_summary(path: str, end: float) -> int:
    """Where the present history starts. Trims are read through, for the sizes that were measured before them."""
    newest = 0
    with open(path, "rb") as file:
        for offset, line in lines_backwards(path, b"compact_boundary"):
            row = salvage_row(line)
            if offset < end and row and row.subtype == "compact_boundary" and not row.isSidechain:
                newest = newest or offset
                file.seek(offset + len(line))
                rows = filter(None, map(salvage_row, lines_of(file)))
                first = next((row for row in rows if row.message), row)
                if newest - offset > TRIMS_WITHIN_BYTES or (first.isCompactSummary and not first.copyOf):
                    return offset
    return 0 if newest <= TRIMS_WITHIN_BYTES else newest


def read_session(path: str, end: float = inf) -> Session:
    """The main thread since its last summary, as if the file stopped at `end`. A missing file has no items."""
    try:
        with open_transcript(path) as file:
            return scan_sessions(file, Scan(offset=_last_summary(path, end)), end).get("") or Session([], [])
    except OSError:
        return Session([], [])


def end_of_row(path: str, uuid: str) -> int | None:
    """The offset after the row, or after the compaction that kept it. None if it is not written yet."""
    for offset, line in lines_backwards(path, uuid.encode(), TRIMS_WITHIN_BYTES):
        row = salvage_row(line)
        if row and (row.uuid == uuid or row.subtype == "compact_boundary"):
            return offset + len(line)
    return None
