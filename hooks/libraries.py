"""Where the pinned libraries live, and which Python they belong to."""

from __future__ import annotations

import os
import sys
import zlib

from cachehooks.events import dispatch
from cachehooks.events.event import Event
from cachehooks.system import files
from cachehooks.system.paths import state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cachehooks.events.wire import Reply

IMPORTED = ("click", "filelock", "jinja2", "msgspec", "orjson", "pydantic_core", "rich", "tomli", "tomlkit")
PINS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "requirements.txt")
DATA = os.environ.get("CLAUDE_PLUGIN_DATA") or state_path("plugin-data")
ABI = getattr(sys, "abiflags", "") or "t" * ("free-threading" in sys.version)
# New pins or another Python get a folder of their own, so that neither can break an install in use.
FOLDER = os.path.join(DATA, f"libraries-{sys.implementation.cache_tag}{ABI}-{zlib.crc32(files.read_bytes(PINS)):08x}")
# The folder alone proves nothing: Windows cannot remove one from which a timer has loaded a library.
COMPLETE = os.path.join(FOLDER, "complete")


def are_installed() -> bool:
    return os.path.exists(COMPLETE)


def handle(event: Event) -> Reply:
    """Runs the hook. An install that has lost files is disowned, so that the next hook mends it."""
    try:
        return dispatch.handle(event)
    except ImportError as error:
        if (error.name or "").partition(".")[0] in IMPORTED:
            files.remove(COMPLETE)
        raise


def remember_python() -> None:
    """Points the launchers at the interpreter itself: a shim is slow, and a project's venv may vanish."""
    python = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
    try:
        files.write_whole(os.path.join(DATA, "python"), os.fsencode(python.replace(os.sep, "/")) + b"\n")
    except OSError:
        return  # the launcher searches again next time
