"""Reads and writes the files that a user keeps by hand."""

from __future__ import annotations

import json
import stat
from pathlib import Path
from typing import Any

from cachehooks.errors import UserError
from cachehooks.system import files
from cachehooks.system.client_settings import user_settings_path

NO_FILE = "{}\n"


def read_user_settings() -> tuple[Path, str, dict[str, Any]]:
    path = Path(user_settings_path()).resolve()  # a link into someone's dotfiles stays a link
    try:
        text = path.read_bytes().decode() if path.exists() else ""
        text = text if text.strip() else NO_FILE
        settings = json.loads(text.removeprefix("\ufeff"))
    except ValueError as error:
        raise UserError(f"{path} is not valid JSON ({error}). Nothing was changed.") from None
    if not isinstance(settings, dict):
        raise UserError(f"{path} does not hold a JSON object. Nothing was changed.")
    return path, text, settings


def write_user_file(path: Path, text: str | None) -> None:
    """None removes it."""
    if text is None:
        files.remove(str(path))
    else:
        files.write_whole(str(path), text.encode(), stat.S_IMODE(path.stat().st_mode) if path.exists() else None)
