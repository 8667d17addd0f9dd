"""The launcher that runs the user's own status line and then ours, and the record of what was there before."""

from __future__ import annotations

import json
import os
import re
import shlex

from cachehooks.statusline.target import target_is_outdated, write_target
from cachehooks.system import files
from cachehooks.system.json_text import dig, parse_object
from cachehooks.system.paths import state_path

ENDING = r"cachehooks/statusline/run\.(?:ps1|sh)"
# Its path in a command: in double quotes, in single quotes, or bare.
LAUNCHER = rf"""(?x) "([^"]*{ENDING})" | '((?:[^']|'"'"')*{ENDING})' | ([^\s"'(;]*{ENDING})"""


def launcher_in(command: object) -> re.Match[str] | None:
    return re.search(LAUNCHER, command) if isinstance(command, str) else None


def path_of(found: re.Match[str]) -> str:
    return os.path.expanduser(os.path.expandvars(found[1] or found[3])) if not found[2] else shlex.split(found[0])[0]


def quoted_launcher() -> str:
    path = state_path("statusline", "run.ps1").replace(os.sep, "/")
    return shlex.quote(path) if set(path) & set('"$`\\') else f'"{path}"'


def record_path() -> str:
    return state_path("statusline", "before.json")


def saved_command(record: dict[str, object]) -> str:
    command = dig(parse_object(str(record.get("value") or "").encode(errors="replace")), "command")
    return command if isinstance(command, str) else ""


def original_record(record: dict[str, object]) -> dict[str, object]:
    """A record whose line is a launcher is followed to that launcher's own, in case an older folder still has it."""
    seen = set()
    while found := launcher_in(saved_command(record)):
        path = os.path.realpath(os.path.join(os.path.dirname(path_of(found)), "before.json"))
        record = {} if path in seen else files.read_object(path)
        seen.add(path)
    return record or {"format": 1, "value": None, "had_file": True, "blank": None}


def write_launcher(record: dict[str, object]) -> None:
    """One file for every shell, like hooks/run.ps1. Its PowerShell part is ASCII, so no code page can garble it."""
    folder, own = state_path("statusline"), saved_command(record)
    files.write_object(record_path(), record)
    shell, powershell = (
        files.read_bytes(os.path.join(os.path.dirname(__file__), name)).decode() for name in ("run.sh", "run.ps1")
    )
    here = shlex.quote(folder.replace(os.sep, "/"))
    files.write_whole(os.path.join(folder, "run.sh"), f"here={here}\nown={shlex.quote(own)}\n{shell}".encode())
    own_json = json.dumps({"command": own}).replace("'", "''")
    opening = f"echo --% >/dev/null;: ' | Out-Null\n<#'\n. {here}/run.sh\nexit #>\n"
    opening += f"$own = ('{own_json}' | ConvertFrom-Json).command\n"
    files.write_whole(os.path.join(folder, "run.ps1"), (opening + powershell).encode())
    write_target()


def follow_plugin_update() -> None:
    """Brings an installed launcher up to this code, and mends one that calls itself."""
    if not os.path.exists(state_path("statusline", "run.ps1")):
        return
    record = files.read_object(record_path())
    if not record:  # the launcher has the only copy of the user's own line
        write_target()
    elif target_is_outdated() or launcher_in(saved_command(record)):
        write_launcher(original_record(record))
