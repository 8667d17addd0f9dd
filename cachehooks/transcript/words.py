"""What the user has said in a conversation, through every compaction and without what a rewind abandoned."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, Optional

import msgspec

from cachehooks.system.host import MACHINE_OPENINGS
from cachehooks.system.json_text import dig, parse_object
from cachehooks.transcript.lines import lines_of, open_transcript
from cachehooks.transcript.rows import DECODE_ERRORS, fitting_fields
from cachehooks.transcript.thread import COMMAND_NAME, NO_REQUEST_FOLLOWS

# The message that carries them past a summary. A fork copies only that, so it is read back too.
KEPT_OPENING = "<user-words>"
KEPT_ENTRY = re.compile(r"^<(first-prompt|prompt|answer)>(.*?)</\1>$", re.DOTALL | re.MULTILINE)
NOT_TYPED = (*NO_REQUEST_FOLLOWS, *MACHINE_OPENINGS, "<system-reminder>", "<ide_")
REFUSAL = re.compile(r"The user doesn't want to proceed.*?the user said:\s*(.+)", re.DOTALL)


class Said(NamedTuple):
    kind: str  # prompt or answer
    text: str


class Link(msgspec.Struct, gc=False):
    type: str = ""
    uuid: Optional[str] = None
    parentUuid: Optional[str] = None
    logicalParentUuid: Optional[str] = None
    isSidechain: Optional[bool] = False


_decode_link = msgspec.json.Decoder(Link).decode


def _blocks(content: Any) -> list[dict[str, Any]]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def _typed(content: Any) -> Iterator[Said]:
    texts = [str(block.get("text", "")).strip() for block in _blocks(content) if block.get("type") == "text"]
    text = "\n".join(text for text in texts if not text.startswith(NOT_TYPED))
    if text.startswith("<command-message>") and (name := re.search(COMMAND_NAME, text)):
        arguments = re.search(r"<command-args>(.*)</command-args>", text, re.DOTALL)
        text = f"/{name[1]} {arguments[1] if arguments else ''}".strip()
    if text:
        yield Said("prompt", text)


def _said_in(row: dict[str, Any]) -> Iterator[Said]:
    if row.get("isMeta") or row.get("isCompactSummary") or dig(row, "origin", "kind") not in (None, "human"):
        return
    if dig(row, "attachment", "type") == "queued_command" and not dig(row, "attachment", "isMeta"):
        yield from _typed(row["attachment"].get("prompt"))
    if isinstance(answers := dig(row, "toolUseResult", "answers"), dict) and answers:
        yield Said("answer", "\n".join(f"Asked: {question}\nAnswered: {said}" for question, said in answers.items()))
    for block in _blocks(content := dig(row, "message", "content")):
        if block.get("is_error") and (refusal := REFUSAL.match(str(block.get("content")))):
            yield Said("answer", f"Refused a tool call: {refusal[1]}")
    yield from _typed(content)


def _may_hold_words(link: Link, line: bytes) -> bool:
    """Spares the decoding of ordinary tool results."""
    if link.type == "attachment":
        return b"queued_command" in line
    return link.type == "user" and (b'"tool_result"' not in line or b'"answers"' in line or b"user said" in line)


def _live_branch(path: str, is_subagent: bool) -> list[Said]:
    parents: list[int] = []
    places: dict[str, int] = {}
    said: dict[int, list[Said]] = {}
    with open_transcript(path) as file:
        for line in lines_of(file):
            try:
                link = _decode_link(line)
            except DECODE_ERRORS:
                link = Link(**fitting_fields(parse_object(line) or {}, Link))
            if not link.uuid or link.uuid in places or (link.isSidechain and not is_subagent):
                continue
            place, parent = len(parents), link.parentUuid or link.logicalParentUuid or ""
            is_new_root = not parent and link.type == "user" and not is_subagent  # a rewind to the very start
            parents.append(places.get(parent, -1 if is_new_root else place - 1))
            places[link.uuid] = place
            if _may_hold_words(link, line) and (words := list(_said_in(parse_object(line) or {}))):
                said[place] = words
    live, place = set(), len(parents) - 1
    while place >= 0:
        live.add(place)
        place = parents[place]
    # The results of parallel tool calls hang beside the branch.
    return [
        words
        for place, in_row in said.items()
        for words in in_row
        if place in live or (words.kind == "answer" and parents[place] in live)
    ]


def _unpacked(message: str) -> list[Said]:
    first, *newest_first = [Said(kind.removeprefix("first-"), text) for kind, text in KEPT_ENTRY.findall(message)]
    return [first, *reversed(newest_first)]


def read_words(path: str, is_subagent: bool = False) -> list[Said]:
    """Oldest first. A repetition counts where it was last said, and the first prompt stays first."""
    said = _live_branch(path, is_subagent)
    if said and said[0].text.startswith(KEPT_OPENING) and KEPT_ENTRY.search(said[0].text):
        said[:1] = _unpacked(said[0].text)
    said = [words for words in said if not words.text.startswith(KEPT_OPENING)]
    later = list(dict.fromkeys(words for words in reversed(said) if words != said[0]))
    return said[:1] + later[::-1]
