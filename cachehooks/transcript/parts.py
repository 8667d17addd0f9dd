"""Splits a request's tools and system prompt, and the client's attachments, into named parts with their lengths."""

import re
from collections import Counter

from msgspec import Raw, Struct

from cachehooks.transcript.requests import RowsUnusable, decode_as
from cachehooks.transcript.session import (
    ATTACHMENT,
    BUILT_IN_TOOL,
    FILE,
    INSTRUCTIONS,
    NOTICE,
    PREFIX,
    SERVER,
    SKILL,
    SUBAGENT,
    SYSTEM_PROMPT,
)
from cachehooks.transcript.subjects import Subject, as_name, as_path, server_of

Lengths = dict[Subject, int]
# Attachments that the client sends at the start of every history, with the group of what they list.
PREFIX_ATTACHMENTS = {
    "instructions": INSTRUCTIONS,
    "skill_listing": SKILL,
    "agent_listing_delta": SUBAGENT,
    "deferred_tools_delta": BUILT_IN_TOOL,
    "mcp_instructions_delta": SERVER,
}
NAMING_ATTACHMENTS = ("file", "edited_text_file", "nested_memory", "invoked_skills", "deferred_tools_record")


class _Tool(Struct):
    name: str = ""
    defer_loading: bool = False


class _Shape(Struct):
    system: Raw = Raw()
    tools: list[Raw] = []


class _ShapeRow(Struct):
    shape: _Shape


class _Text(Struct):
    name: str = ""
    path: str = ""
    content: Raw = Raw()


class _Attachment(Struct):
    filename: str = ""
    path: str = ""
    content: Raw = Raw()
    names: list[str] = []
    files: list[_Text] = []
    skills: list[_Text] = []
    entries: list[Raw] = []
    addedNames: list[str] = []
    addedBlocks: list[Raw] = []


class _AttachmentRow(Struct):
    attachment: _Attachment


def wire_name(server: str) -> str:
    """A server's name as it stands in the names of its tools."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", server)


def tool_subject(tool: str) -> Subject:
    return (SERVER, server) if (server := server_of(tool)) else (BUILT_IN_TOOL, as_name(tool))


def definition_lengths(line: bytes) -> Lengths:
    """Of a shape row, in the order of the request. A deferred tool is in the context only once it is searched for."""
    lengths: Counter[Subject] = Counter()
    try:
        shape = decode_as(line, _ShapeRow).shape
        for definition in shape.tools:
            tool = decode_as(bytes(definition), _Tool)
            if not tool.defer_loading:
                lengths[tool_subject(tool.name)] += len(definition)
    except RowsUnusable:
        return {}
    return {**lengths, (SYSTEM_PROMPT, ""): len(shape.system)}


def attachment_lengths(kind: str, line: bytes, length: int) -> tuple[str, Lengths]:
    """The kind of its items, and its `length` shared among them."""
    if kind not in PREFIX_ATTACHMENTS and kind not in NAMING_ATTACHMENTS:
        return ATTACHMENT, {(NOTICE, as_name(kind)): length}
    lengths: Counter[Subject] = Counter()
    try:
        for subject, size in _named_parts(kind, decode_as(line, _AttachmentRow).attachment, length):
            lengths[subject] += size
    except RowsUnusable:
        lengths.clear()
    if (rest := length - sum(lengths.values())) > 0 or not lengths:
        lengths[(PREFIX_ATTACHMENTS[kind], "") if kind in PREFIX_ATTACHMENTS else (NOTICE, kind)] += rest
    return PREFIX if kind in PREFIX_ATTACHMENTS else ATTACHMENT, lengths


def _named_parts(kind: str, attachment: _Attachment, length: int) -> list[tuple[Subject, int]]:
    if kind == "instructions":
        return [((INSTRUCTIONS, as_path(file.path)), len(file.content)) for file in attachment.files]
    if kind == "skill_listing":
        return _listed_skills(attachment)
    if kind == "invoked_skills":
        return [((SKILL, as_name(skill.name)), len(skill.content)) for skill in attachment.skills]
    if kind == "mcp_instructions_delta":
        blocks = zip(attachment.addedNames, attachment.addedBlocks)
        return [((SERVER, wire_name(as_name(name))), len(block)) for name, block in blocks]
    if kind == "deferred_tools_delta":
        return [((SERVER, server), len(name) + 2) for name in attachment.addedNames if (server := server_of(name))]
    if kind == "deferred_tools_record":
        return [(tool_subject(decode_as(bytes(entry), _Tool).name), len(entry)) for entry in attachment.entries]
    path = as_path(attachment.filename or attachment.path)
    return [((FILE, path), length)] if path else []


def _listed_skills(listing: _Attachment) -> list[tuple[Subject, int]]:
    """Only names that the client gives apart count, since a description can hold a list of its own."""
    names, parts, name = set(listing.names), [], ""
    for line in decode_as(bytes(listing.content), str).splitlines() if names else ():
        if line.startswith("- ") and (opening := line[2:].partition(": ")[0]) in names:
            name = as_name(opening)
        parts.append(((SKILL, name), len(line.encode()) + 2))
    return parts
