"""Names the input behind a change in the text that the client adds to a request."""

from __future__ import annotations

import re
from collections.abc import Iterator

from cachehooks.text import folder_name

# A line that opens a section, and what a person calls that section.
SECTIONS = (
    (re.compile(r"^(# )?gitStatus"), "git status"),
    (re.compile(r"^# Output Style"), "output style"),
    (re.compile(r"^# Language"), "language"),
    (re.compile(r"^# currentDate|^Today's date"), "date"),
    (re.compile(r"^ ?-? ?Additional working directories"), "added directories"),
    (re.compile(r"^ ?-? ?Primary working directory"), "working directory"),
    (re.compile(r"^# MCP Server Instructions"), "MCP server instructions"),
)
FILE = re.compile(r"^Contents of (.+?\.\w+)(?: \(.*\))?:$")
SECTION_END = re.compile(r"^# |^ - |^</system-reminder>")


def _labelled_lines(text: str) -> Iterator[tuple[str, str]]:
    label, in_file = "", False
    for line in text.splitlines():
        if file := FILE.match(line):
            label, in_file = folder_name(file[1]), True
        elif opened := next((name for pattern, name in SECTIONS if pattern.match(line)), ""):
            label, in_file = opened, False
        elif SECTION_END.match(line) and not in_file and label != "output style":
            label = ""
        yield label, line


def changed_input(before: str, after: str) -> str:
    """The first named section with a line that only one of the texts has; empty if there is none."""
    old, new = list(_labelled_lines(before)), list(_labelled_lines(after))
    shared = {line for _, line in old} & {line for _, line in new}
    return next((label for label, line in new + old if label and line not in shared), "")
