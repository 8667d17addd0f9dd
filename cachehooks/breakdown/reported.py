"""The prefix as the client itself breaks it down, for a session whose requests are not logged."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import msgspec
from msgspec import Struct

from cachehooks.transcript.parts import wire_name
from cachehooks.transcript.session import BUILT_IN_TOOL, INSTRUCTIONS, PREFIX, SERVER, SYSTEM_PROMPT, Item, Session


class _Sized(Struct):
    tokens: float
    id: str = ""
    name: str = ""
    path: str = ""
    serverName: str = ""
    isLoaded: bool = True


class _Breakdown(Struct):
    categories: list[_Sized]
    memoryFiles: list[_Sized] = []
    mcpTools: list[_Sized] = []
    systemTools: list[_Sized] = []


class ReportedPrefix(NamedTuple):
    transcript: str  # its real path
    breakdown: object  # as the hooks module got it

    def fill_in(self, session: Session) -> None:
        """It describes the present, and is taken to hold from the first call. The usage then scales it."""
        try:
            given = msgspec.convert(self.breakdown, _Breakdown)
        except msgspec.ValidationError:
            return
        wholes = {category.id: category.tokens for category in given.categories}
        parts = [(BUILT_IN_TOOL, tool.name, tool.tokens) for tool in given.systemTools]
        parts = parts or [(BUILT_IN_TOOL, "", wholes.get("system_tools", 0))]
        servers = defaultdict[str, float](float)
        for tool in given.mcpTools:
            if tool.isLoaded or "mcp_tools_deferred" not in wholes:  # with no tool search, none says that it is loaded
                servers[tool.serverName] += tool.tokens
        parts += [(SERVER, wire_name(name), size) for name, size in servers.items()]
        parts += [(SYSTEM_PROMPT, "", wholes.get("system_prompt", 0))]
        if not any(item.group == INSTRUCTIONS for item in session.items):
            parts += [(INSTRUCTIONS, file.path, file.tokens) for file in given.memoryFiles]
        session.definitions = [
            Item(PREFIX, 0, 0, tokens=round(size), group=group, name=name) for group, name, size in parts if size >= 1
        ]
