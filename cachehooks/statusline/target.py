"""The file that tells the installed status line where the code is now: a plugin moves with every update."""

from __future__ import annotations

import os

from cachehooks import __version__
from cachehooks.system import files
from cachehooks.system.paths import state_path
from cachehooks.system.processes import launch_command
from cachehooks.system.versions import version_number


def _path() -> str:
    return state_path("statusline", "code")  # a session that is still on 0.1.0 would point `target` back at itself


def _this_code() -> bytes:
    python, _, _, script, libraries, _ = launch_command("")
    return b"".join(os.fsencode(line.replace(os.sep, "/")) + b"\n" for line in (python, script, libraries, __version__))


def write_target() -> None:
    files.write_whole(_path(), _this_code())


def target_is_outdated() -> bool:
    """It names other code, and no later version that is still there: sessions from before an update go on."""
    stored = files.read_bytes(_path())
    _, script, _, version, *_ = os.fsdecode(stored).split("\n") + [""] * 3
    is_later = version_number(version) > version_number(__version__) and os.path.exists(script)
    return stored != _this_code() and not is_later
