"""The client's settings and command-line flags that shape the prefix."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from cachehooks.fingerprint import denials
from cachehooks.fingerprint.instructions import FILE_BYTES, style_text
from cachehooks.fingerprint.log import Input, hashed
from cachehooks.system.client_settings import ClientSettings, ancestors
from cachehooks.system.files import read_bounded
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


def _denied(tools: list[str], from_client: bool = False) -> Iterator[Input]:
    return (hashed("denied tool", denials.PREFIX + tool, True, from_client) for tool in tools)


def thinking_choice(settings: ClientSettings) -> bool:
    return settings.get("alwaysThinkingEnabled") is not False and settings.variable("MAX_THINKING_TOKENS") != "0"


def setting_inputs(settings: ClientSettings, project: str) -> Iterator[Input]:
    style = str(settings.get("outputStyle") or "default")
    yield hashed("ttl", "TTL setting", (settings.forced_ttl() or [None])[0])
    yield hashed("caching", "DISABLE_PROMPT_CACHING", is_on(settings.variable("DISABLE_PROMPT_CACHING")))
    yield hashed("tool search", "tool search", tool_search_choice(settings))
    if not thinking_choice(settings):
        yield hashed("thinking", "thinking", False, from_client=settings.get("alwaysThinkingEnabled") is not False)
    yield hashed("system prompt", "output style", style.encode(errors="replace") + style_text(project, style))
    yield hashed("system prompt", "language", settings.get("language"))
    yield hashed("system prompt", "added directories", settings.strings("permissions", "additionalDirectories"))
    yield hashed("system prompt", "working directory", project)
    yield from _denied(denials.denied_by_settings(settings.strings("permissions", "deny")))

    here = dig(settings.account, "projects", project.replace(os.sep, "/"))
    files = [read_json(os.path.join(folder, ".mcp.json")) for folder in ancestors(project)]
    disabled = dig(here, "disabledMcpServers")
    off = settings.strings("disabledMcpjsonServers") + (disabled if isinstance(disabled, list) else [])
    for source in (settings.account, *files, here):
        yield from (s for s in _servers(dig(source, "mcpServers")) if s.name.removeprefix("MCP server ") not in off)
    plugins = {
        name: on for layer in settings.each("enabledPlugins") if isinstance(layer, dict) for name, on in layer.items()
    }
    yield from (hashed("plugin", f"plugin {name}", True) for name, on in plugins.items() if on)


def flag_inputs(flags: Flags, project: str) -> Iterator[Input]:
    for flag in PROMPT_FLAGS:
        files = [read_bounded(os.path.join(project, path), FILE_BYTES).hex() for path in flags.get(f"{flag}-file", [])]
        if text := flags.get(flag, []) + files:
            yield hashed("prompt flag", flag, text, from_client=True)
    for flag, kind in (("--add-dir", "system prompt"), ("--tools", "denied tool")):
        if flag in flags:
            yield hashed(kind, flag, flags[flag], from_client=True)
    rules = flags.get("--disallowedTools", []) + flags.get("--disallowed-tools", [])
    yield from _denied(denials.denied_by_flags(rules), from_client=True)
    for value in flags.get("--mcp-config", []):
        yield from _servers(json_argument(value, project).get("mcpServers"), from_client=True)
