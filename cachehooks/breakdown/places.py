"""Files and servers by the names that the user knows them by."""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import NamedTuple

from cachehooks.system.client_settings import ClientSettings
from cachehooks.system.json_text import dig, read_json
from cachehooks.text import folder_name
from cachehooks.transcript.parts import wire_name


class Place(NamedTuple):
    project: str  # its folder's name; empty for a file outside every project
    path: str  # within the project, with forward slashes

    def __str__(self) -> str:
        return f"{self.project}/{self.path}" if self.project else self.path


def place_of(path: str, folders: Collection[str]) -> Place:
    holders = [folder for folder in folders if path.startswith((f"{folder}/", f"{folder}\\"))]
    folder = max(holders, key=len, default="")
    return Place(folder_name(folder), path[len(folder) + bool(folder) :].replace("\\", "/"))


def configured_name(server: str, folders: Collection[str]) -> str:
    """A tool's name has an underscore for each space, dot or colon in its server's."""
    if server.startswith("claude_ai_"):
        return f"claude.ai {server.removeprefix('claude_ai_').replace('_', ' ')}"
    account = ClientSettings("").account
    tables = [account, *(dig(account, "projects", folder.replace("\\", "/")) for folder in folders)]
    tables += [read_json(os.path.join(folder, ".mcp.json")) for folder in folders]
    names = [name for table in tables if isinstance(listed := dig(table, "mcpServers"), dict) for name in listed]
    guess = server.replace("_", ":", 2) if server.startswith("plugin_") else server
    return next((str(name) for name in names if wire_name(name) == server), guess)
