"""Where things are kept."""

import os


def config_dir() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def projects_dir() -> str:
    return os.path.join(config_dir(), "projects")


def state_path(*parts: str) -> str:
    return os.path.join(config_dir(), "cachehooks", *parts)


def settings_path() -> str:
    return state_path("config.toml")


def safe_name(name: str) -> str:
    """`name` as a single path component that cannot lead out of its folder."""
    kept = (c if c.isascii() and (c.isalnum() or c in "-_") else f"%{ord(c):x}" for c in name)
    return "".join(kept)[:160] or "%"
