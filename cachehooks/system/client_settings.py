"""The client's own settings, merged for one project."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from cachehooks.system.files import read_bounded
from cachehooks.system.host import is_on
from cachehooks.system.json_text import dig, read_json
from cachehooks.system.paths import config_dir
from cachehooks.text import parse_count

TTL_SWITCHES = ("FORCE_PROMPT_CACHING_5M", "CLAUDE_CODE_PROMPT_CACHE_TTL", "promptCacheTtl", "ENABLE_PROMPT_CACHING_1H")


DEFAULT_WINDOW_TOKENS, SMALL_WINDOW_TOKENS, SMALLEST_WINDOW_TOKENS = 400_000, 200_000, 100_000
COMPACTS_BELOW_WINDOW = 33_000


def user_settings_path() -> str:
    return os.path.join(config_dir(), "settings.json")


def ancestors(folder: str) -> list[str]:
    """From the top of the file system down to the folder itself."""
    parent = os.path.dirname(folder)
    return [folder] if parent == folder else [*ancestors(parent), folder]


def repository_root(project: str) -> str:
    return next((f for f in reversed(ancestors(project)) if os.path.exists(os.path.join(f, ".git"))), "")


def main_checkout(project: str) -> str:
    """Where the client keeps what a repository's subfolders and worktrees share."""
    root = repository_root(project)
    link = os.fsdecode(read_bounded(os.path.join(root, ".git"), 4096)).removeprefix("gitdir:").strip() if root else ""
    main, is_worktree, _ = link.replace(os.sep, "/").rpartition("/.git/worktrees/")
    return os.path.normpath(os.path.join(root, main)) if is_worktree else root or project


def settings_files(project: str) -> list[str]:
    """The weakest first."""
    places = (
        (project, "settings.json"),
        (project, "settings.local.json"),
        (main_checkout(project), "settings.local.json"),
    )
    return list(
        dict.fromkeys([user_settings_path(), *(os.path.join(folder, ".claude", name) for folder, name in places)])
    )


class ClientSettings:
    """`environment` is the client's own. Another process's says nothing about a session."""

    def __init__(self, project: str, environment: Mapping[str, str] = os.environ) -> None:
        self.layers = list(map(read_json, settings_files(project)))
        self._environment = environment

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
        return self._environment.get(name, "") if value is None else str(value)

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

    def side_ttl_seconds(self) -> int:
        """The TTL of subagents and compactions."""
        chosen = self.variable("CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL"), self.get("subagentPromptCacheTtl")
        default = "1h" if is_on(self.variable("ENABLE_PROMPT_CACHING_1H")) else "5m"
        ttl = next((ttl for ttl in chosen if ttl in ("5m", "1h")), default)
        return 3600 if ttl == "1h" and not is_on(self.variable("FORCE_PROMPT_CACHING_5M")) else 300

    def effort_for(self, model: str) -> str:
        return str(self.get("modelSettings", model, "effortLevel") or self.get("effortLevel") or "")

    def notification_channel(self) -> str:
        return str(self.get("preferredNotifChannel") or self.account.get("preferredNotifChannel") or "")

    def _is_off(self, key: str) -> bool:
        return self.get(key) is False or self.account.get(key) is False

    def allows_auto_compaction(self) -> bool:
        is_disabled = any(is_on(self.variable(name)) for name in ("DISABLE_COMPACT", "DISABLE_AUTO_COMPACT"))
        return not (is_disabled or self._is_off("autoCompactEnabled"))

    def allows_idle_compaction(self) -> bool:
        return self.allows_auto_compaction() and not self._is_off("idleCompaction")

    def compaction_window(self, model: str = "") -> int | None:
        """The one that the user chose."""
        variable = self.variable("CLAUDE_CODE_AUTO_COMPACT_WINDOW")
        for chosen in (variable, self.get("modelSettings", model, "autoCompactWindow"), self.get("autoCompactWindow")):
            with contextlib.suppress(ValueError, OverflowError):
                return int(parse_count(str(chosen)))
        return None
