"""What a tool call is about: a file, a program, a skill, a subagent or a server. No other argument leaves here."""

from __future__ import annotations

import re

import msgspec
from msgspec import Raw, Struct

from cachehooks.transcript.rows import DECODE_ERRORS
from cachehooks.transcript.session import FILE, PROGRAM, SERVER, SKILL, SUBAGENT

Subject = tuple[str, str]  # group, name
NO_SUBJECT = ("", "")
EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
GROUP_OF_TOOL = {
    **dict.fromkeys(("Read", "NotebookRead", *EDITING_TOOLS), FILE),
    **dict.fromkeys(("Bash", "PowerShell"), PROGRAM),
    **dict.fromkeys(("Agent", "Task"), SUBAGENT),
    "Skill": SKILL,
}
DEFAULT_AGENT = "general-purpose"
LONGEST_PATH, SEARCHED_CHARACTERS = 1024, 1024
NAME = re.compile(r"[\w:.@ /-]{1,80}")
SKILL_NAME = re.compile(r"/?([\w:.-]{1,80})")

# A shell word is stepped over only if it is plain to see where it ends. Otherwise an argument could pass for a program.
_WORD = r"""(?:[^\s"'`$;&|<>()\\#]|\$[\w{]|"(?:[^"`$\\]|\$\w)*"|'[^']*')"""
_PRELUDE = (
    r"[\s(]",
    r"#[^\n]*\n",
    rf"(?:cd|pushd|export|set|source|\.|sleep)(?:[ \t]+{_WORD}+)*[ \t]*(?:&&|;|\n)",
    rf"\w+={_WORD}*(?:[ \t]*(?:&&|;)|\s)",
    r"(?:sudo|time|env|nice|nohup|exec|timeout[ \t]+\d+[smh]?)[ \t]+(?=[\w./~])",
)
PROGRAM_NAME = re.compile(rf"(?:{'|'.join(_PRELUDE)})*(?:[\w.~/+-]*/)?(\w[\w.+-]{{0,39}})(?=[\s;&|<>)]|$)")


class _Arguments(Struct, gc=False):
    file_path: str = ""
    notebook_path: str = ""
    command: str = ""
    skill: str = ""
    subagent_type: str = ""


_decode_arguments = msgspec.json.Decoder(_Arguments).decode


def server_of(tool: str) -> str:
    return tool[5:].partition("__")[0] if tool.startswith("mcp__") else ""


def program_of(command: str) -> str:
    """The first program that does the work, after any `cd`, variable or wrapper. Empty if that is not clear."""
    found = PROGRAM_NAME.match(command, 0, SEARCHED_CHARACTERS)
    return found[1] if found else ""


def as_path(text: str) -> str:
    return text if len(text) <= LONGEST_PATH and text.isprintable() and "://" not in text else ""


def as_name(text: str) -> str:
    return text if NAME.fullmatch(text) else ""


def subject_of(tool: str, arguments: Raw) -> Subject:
    group = GROUP_OF_TOOL.get(tool)
    if group is None:
        return (SERVER, server) if (server := server_of(tool)) else NO_SUBJECT
    try:
        given = _decode_arguments(arguments)
    except DECODE_ERRORS:
        return group, ""
    if group == FILE:
        return group, as_path(given.file_path or given.notebook_path)
    if group == PROGRAM:
        return group, program_of(given.command)
    if group == SKILL:
        named = SKILL_NAME.match(given.skill or given.command)
        return group, named[1] if named else ""
    return group, as_name(given.subagent_type or DEFAULT_AGENT)
