"""The client's own settings, merged for one project."""

from __future__ import annotations

import os
from functools import cached_property
from typing import Any

from cachehooks.system.host import is_on
from cachehooks.system.json_text import dig, read_json
from cachehooks.system.paths import config_dir

TTL_SWITCHES = ("FORCE_PROMPT_CACHING_5M", "CLAUDE_CODE_PROMPT_CACHE_TTL", "promptCacheTtl", "ENABLE_PROMPT_CACHING_1H")


def user_settings_path() -> str:
    return os.path.join(config_dir(), "settings.json")


class ClientSettings:
    def __init__(self, project: str) -> None:
        own = [os.path.join(project, ".claude", name) for name in ("settings.json", "settings.local.json")]
        self.layers = [read_json(path) for path in dict.fromkeys([user_settings_path(), *own])]

    @cached_property
    def account(self) -> dict[str, Any]:
        """.claude.json, which holds the user's MCP servers and some switches."""
        folder = config_dir() if os.environ.get("CLAUDE_CONFIG_DIR") else os.path.expanduser("~")
        return read_json(os.path.join(folder, ".claude.json"))

    def each(self, *keys: str) -> list[Any]:
        return [value for layer in self.layers if (value := dig(layer, *keys)) is not None]

    def get(self, *keys: str) -> Any:
        return (self.each(*keys) or [None])[-1]

    def strings(self, *keys: str) -> list[str]:
        return [item for value in self.each(*keys) if isinstance(value, list) for item in map(str, value)]

    def variable(self, name: str) -> str:
        value = self.get("env", name)
        return os.environ.get(name, "") if value is None else str(value)

    def forced_ttl(self) -> tuple[str, str] | None:
        """The TTL that the user chose, and the switch that chose it."""
        force_5m, variable, setting, enable_1h = TTL_SWITCHES
        choices = (
            is_on(self.variable(force_5m)) and "5m",
            self.variable(variable),
            self.get(setting),
            is_on(self.variable(enable_1h)) and "1h",
        )
        return next(((str(ttl), name) for ttl, name in zip(choices, TTL_SWITCHES) if ttl in ("5m", "1h")), None)

    def allows_idle_compaction(self) -> bool:
        if any(is_on(self.variable(name)) for name in ("DISABLE_COMPACT", "DISABLE_AUTO_COMPACT")):
            return False
        keys = ("idleCompaction", "autoCompactEnabled")
        return all(self.get(key) is not False and self.account.get(key) is not False for key in keys)
