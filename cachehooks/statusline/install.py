"""Adds the segment to the user's status line, and takes it out again."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import stat
from pathlib import Path
from typing import Any

from cachehooks.errors import UserError
from cachehooks.statusline.json_edit import value_text, with_member
from cachehooks.statusline.target import write_target
from cachehooks.system import files
from cachehooks.system.client_settings import user_settings_path
from cachehooks.system.json_text import dig, parse_object, read_json
from cachehooks.system.paths import state_path

KEY = "statusLine"
REFRESH_SECONDS = 5
NO_FILE = "{}\n"


def _read_settings() -> tuple[Path, str, dict[str, Any]]:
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


def _write_settings(path: Path, text: str) -> None:
    files.write_whole(str(path), text.encode(), stat.S_IMODE(path.stat().st_mode) if path.exists() else None)


def _command() -> str:
    """Valid in sh, bash and PowerShell, like the hooks' command."""
    launcher = state_path("statusline", "run.ps1").replace(os.sep, "/")
    quoted = shlex.quote(launcher) if set(launcher) & set('"$`\\') else f'"{launcher}"'
    return f"(. {quoted}); exit 0"


def is_installed() -> bool:
    return bool(dig(read_json(user_settings_path()), KEY, "command") == _command())


def _write_launcher(own: str) -> None:
    """One file for every shell, like hooks/run.ps1. Its PowerShell part is ASCII, so no code page can garble it."""
    folder = state_path("statusline")
    shell, powershell = (Path(__file__).with_name(name).read_text("utf-8") for name in ("run.sh", "run.ps1"))
    here = shlex.quote(folder.replace(os.sep, "/"))
    files.write_whole(os.path.join(folder, "run.sh"), f"here={here}\nown={shlex.quote(own)}\n{shell}".encode())
    own_json = json.dumps({"command": own}).replace("'", "''")
    opening = f"echo --% >/dev/null;: ' | Out-Null\n<#'\n. {here}/run.sh\nexit #>\n"
    opening += f"$own = ('{own_json}' | ConvertFrom-Json).command\n"
    files.write_whole(os.path.join(folder, "run.ps1"), (opening + powershell).encode())
    write_target()


def install() -> str:
    path, text, settings = _read_settings()
    record_path = state_path("statusline", "before.json")
    if is_installed():
        _write_launcher(
            dig(parse_object((files.read_object(record_path).get("value") or "").encode()), "command") or ""
        )
        return "The status line is already set up."
    theirs = settings[KEY] if isinstance(settings.get(KEY), dict) else {}
    own = theirs.get("command") if isinstance(theirs.get("command"), str) else ""
    blank = None if text != NO_FILE or not path.exists() else path.read_text()
    files.write_object(
        record_path, {"format": 1, "value": value_text(text, KEY), "had_file": path.exists(), "blank": blank}
    )
    _write_launcher(own or "")
    interval = theirs.get("refreshInterval")
    interval = (
        min(interval, REFRESH_SECONDS) if isinstance(interval, (int, float)) and interval > 0 else REFRESH_SECONDS
    )
    ours = {**theirs, "type": "command", "command": _command(), "refreshInterval": interval}
    _write_settings(path, with_member(text, KEY, json.dumps(ours, ensure_ascii=False)))
    return f"Cache health {'now follows your own status line' if own else 'is now your status line'}. --undo reverts."


def undo() -> str:
    path, text, _ = _read_settings()
    if not is_installed():
        return "The status line is not the one that cachehooks set up, so nothing was changed."
    record = files.read_object(state_path("statusline", "before.json"))
    restored = with_member(text, KEY, record.get("value"))
    if restored == NO_FILE and record.get("had_file") is False:
        path.unlink()
    else:
        _write_settings(path, record["blank"] if restored == NO_FILE and record.get("blank") is not None else restored)
    shutil.rmtree(state_path("statusline"), ignore_errors=True)
    return "The status line is back as it was."
