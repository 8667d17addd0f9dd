"""The client's settings and command-line flags that shape the prefix."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any

from cachehooks.fingerprint.instructions import ancestors, style_text
from cachehooks.fingerprint.log import Input, hashed
from cachehooks.system.client_settings import ClientSettings
from cachehooks.system.files import read_bytes
from cachehooks.system.host import is_on
from cachehooks.system.json_text import dig, parse_object, read_json

Flags = dict[str, list[str]]
LIST_FLAGS = ("--add-dir", "--disallowedTools", "--disallowed-tools", "--mcp-config", "--tools")
PROMPT_FLAGS = ("--append-system-prompt", "--system-prompt")


def parse_flags(argv: list[str]) -> Flags:
    flags: Flags = {}
    name = ""
    for word in argv[1:]:
        if word.startswith("-"):
            name, has_value, value = word.partition("=")
            flags.setdefault(name, []).extend([value] if has_value else [])
            name = "" if has_value else name
        elif name:
            flags[name].append(word)
            name = name if name in LIST_FLAGS else ""
    return flags


def json_argument(value: str, project: str) -> dict[str, Any]:
    """A flag's value that is either JSON or the path of a JSON file."""
    if value.lstrip().startswith("{"):
        return parse_object(os.fsencode(value)) or {}
    return read_json(os.path.join(project, value))


def tool_search_choice(settings: ClientSettings) -> bool | None:
    value = settings.variable("ENABLE_TOOL_SEARCH").lower()
    return False if value in ("0", "false", "no", "off") else is_on(value) or None


def _servers(servers: Any, from_client: bool = False) -> Iterator[Input]:
    for name, server in servers.items() if isinstance(servers, dict) else ():
        # Credentials rotate without changing the tools, and have no place even in a hash.
        yield hashed("mcp", f"MCP server {name}", [dig(server, key) for key in ("command", "args", "url")], from_client)


def _denied(rules: list[str], from_client: bool = False) -> Iterator[Input]:
    """Only a bare name takes a tool out of the request; `Bash(rm *)` does not."""
    for rule in rules:
        for name in re.split(r"[,\s]+", re.sub(r"\w+\(.*?\)", "", rule)):
            if re.fullmatch(r"[\w*-]+", name):
                yield hashed("denied tool", f"denied tool {name}", True, from_client)


def setting_inputs(settings: ClientSettings, project: str) -> Iterator[Input]:
    style = str(settings.get("outputStyle") or "default")
    yield hashed("ttl", "TTL setting", (settings.forced_ttl() or [None])[0])
    yield hashed("caching", "DISABLE_PROMPT_CACHING", is_on(settings.variable("DISABLE_PROMPT_CACHING")))
    yield hashed("tool search", "tool search", tool_search_choice(settings))
    yield hashed("effort", "effort", settings.variable("CLAUDE_CODE_EFFORT_LEVEL") or settings.get("effortLevel"))
    yield hashed("system prompt", "output style", style.encode(errors="replace") + style_text(project, style))
    yield hashed("system prompt", "language", settings.get("language"))
    yield hashed("system prompt", "added directories", settings.strings("permissions", "additionalDirectories"))
    yield hashed("system prompt", "working directory", project)
    yield from _denied(settings.strings("permissions", "deny"))

    here = dig(settings.account, "projects", project.replace(os.sep, "/"))
    files = [read_json(os.path.join(folder, ".mcp.json")) for folder in ancestors(project)]
    off = [*settings.strings("disabledMcpjsonServers"), *(dig(here, "disabledMcpServers") or [])]
    for source in (settings.account, *files, here):
        yield from (s for s in _servers(dig(source, "mcpServers")) if s.name.removeprefix("MCP server ") not in off)
    plugins = {
        name: on for layer in settings.each("enabledPlugins") if isinstance(layer, dict) for name, on in layer.items()
    }
    yield from (hashed("plugin", f"plugin {name}", True) for name, on in plugins.items() if on)


def flag_inputs(flags: Flags, project: str) -> Iterator[Input]:
    for flag in PROMPT_FLAGS:
        files = [read_bytes(os.path.join(project, path)).hex() for path in flags.get(f"{flag}-file", [])]
        if text := flags.get(flag, []) + files:
            yield hashed("prompt flag", flag, text, from_client=True)
    for flag, kind in (("--add-dir", "system prompt"), ("--tools", "denied tool"), ("--effort", "effort")):
        if flag in flags:
            yield hashed(kind, flag, flags[flag], from_client=True)
    yield from _denied(flags.get("--disallowedTools", []) + flags.get("--disallowed-tools", []), from_client=True)
    for value in flags.get("--mcp-config", []):
        yield from _servers(json_argument(value, project).get("mcpServers"), from_client=True)
