"""Adds the segment to the user's status line, and takes it out again."""

from __future__ import annotations

import os
import re
import shutil

from cachehooks.statusline.launcher import (
    launcher_in,
    original_record,
    path_of,
    quoted_launcher,
    record_path,
    saved_command,
    write_launcher,
)
from cachehooks.system import files
from cachehooks.system.client_settings import user_settings_path
from cachehooks.system.json_edit import value_text, with_member
from cachehooks.system.json_text import dig, dumps, read_json
from cachehooks.system.paths import state_path
from cachehooks.system.user_files import NO_FILE, read_user_settings, write_user_file

KEY = "statusLine"
REFRESH_SECONDS = 5


def _command() -> str:
    """Valid in sh, bash and PowerShell, like the hooks' command."""
    return f"(. {quoted_launcher()}); exit 0"


def is_installed() -> bool:
    return launcher_in(dig(read_json(user_settings_path()), KEY, "command")) is not None


def _record_behind(found: re.Match[str]) -> dict[str, object]:
    """What was there before the launcher in a command: by its own folder, or by ours if that was moved here."""
    beside = files.read_object(os.path.join(os.path.dirname(path_of(found)), "before.json"))
    return original_record(beside or files.read_object(record_path()))


def _calls_the_launcher_from_a_script(command: object) -> bool:
    words = re.findall(r"""[^\s"';()|&]+""", command) if isinstance(command, str) else []
    scripts = (files.read_bounded(os.path.expanduser(os.path.expandvars(word)), 65_536) for word in words)
    return any(launcher_in(script.decode(errors="replace")) for script in scripts if b"statusline/run." in script)


def install() -> str:
    path, text, settings = read_user_settings()
    theirs = settings[KEY] if isinstance(settings.get(KEY), dict) else {}
    if found := launcher_in(theirs.get("command")):
        write_launcher(_record_behind(found))
        if os.path.realpath(os.path.dirname(path_of(found))) == os.path.realpath(state_path("statusline")):
            return "The status line is already set up."
        command = found.string[: found.start()] + quoted_launcher() + found.string[found.end() :]
        write_user_file(path, with_member(text, KEY, dumps({**theirs, "command": command})))
        return "The status line was set up in another folder, and now runs from this one."
    if _calls_the_launcher_from_a_script(theirs.get("command")):
        write_launcher(original_record(files.read_object(record_path())))
        return "The status line is already set up, through a script of yours."
    blank = None if text != NO_FILE or not path.exists() else path.read_text()
    record: dict[str, object] = {"format": 1, "value": value_text(text, KEY), "had_file": path.exists(), "blank": blank}
    write_launcher(record)
    interval = theirs.get("refreshInterval")
    if not (isinstance(interval, (int, float)) and 0 < interval < REFRESH_SECONDS):
        interval = REFRESH_SECONDS
    ours = {
        **theirs,
        "type": "command",
        "command": _command(),
        "refreshInterval": interval,
    }
    write_user_file(path, with_member(text, KEY, dumps(ours)))
    what = "now follows your own status line" if saved_command(record) else "is now your status line"
    return f"Cache health {what}. --undo reverts."


def undo() -> str:
    path, text, settings = read_user_settings()
    if not (found := launcher_in(dig(settings, KEY, "command"))):
        return "The status line is not the one that cachehooks set up, so nothing was changed."
    record = _record_behind(found)
    value, blank = record.get("value"), record.get("blank")
    restored = with_member(text, KEY, value if isinstance(value, str) else None)
    if restored == NO_FILE and record.get("had_file") is False:
        write_user_file(path, None)
    else:
        write_user_file(path, blank if restored == NO_FILE and isinstance(blank, str) else restored)
    shutil.rmtree(state_path("statusline"), ignore_errors=True)
    was_edited = found.string != f"(. {found[0]}); exit 0"
    return "The status line is back as it was." + (f" Your edited command was: {found.string}" if was_edited else "")
