"""The file that tells the installed status line where the code is now: a plugin moves with every update."""

from __future__ import annotations

import os

from cachehooks.system import files
from cachehooks.system.paths import state_path
from cachehooks.system.processes import launch_command


def write_target() -> None:
    python, _, _, script, libraries, _ = launch_command("")
    content = b"".join(os.fsencode(path.replace(os.sep, "/")) + b"\n" for path in (python, script, libraries))
    if content != files.read_bytes(state_path("statusline", "target")):
        files.write_whole(state_path("statusline", "target"), content)
