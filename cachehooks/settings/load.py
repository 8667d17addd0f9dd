"""The settings in force, validated once per change of the file."""

from __future__ import annotations

import contextlib
import zlib
from typing import NamedTuple

import msgspec

from cachehooks.settings.schema import Settings
from cachehooks.system import files
from cachehooks.system.code_hash import code_hash
from cachehooks.system.paths import settings_path, state_path
from cachehooks.system.processes import launch_command, output_of
from cachehooks.text import plain

WRITTEN_BY = ("settings", "text.py")


class Loaded(NamedTuple):
    settings: Settings
    problems: list[str]

    @property
    def complaint(self) -> str:
        if not self.problems:
            return ""
        more = f" (and {len(self.problems) - 3} more)" if len(self.problems) > 3 else ""
        return plain(f"cachehooks config.toml: {'; '.join(self.problems[:3])}{more}. Using the default instead.")


def load() -> Loaded:
    path = settings_path()
    if not files.stamp(path)[0]:
        return Loaded(Settings(), [])
    # Each release has its own, as an open session keeps running the old one after an update.
    stored_path = state_path("index", f"settings-{code_hash(WRITTEN_BY):08x}")
    key = f"{zlib.crc32(files.read_bytes(path))}\n".encode()
    stored = files.read_bytes(stored_path)
    if stored.startswith(key):
        with contextlib.suppress(msgspec.DecodeError, ValueError):
            return msgspec.json.decode(stored[len(key) :], type=Loaded)
    checked = output_of(launch_command("cachehooks.settings.validate", path), timeout=20)
    if checked is None:
        return Loaded(Settings(), ["the file could not be checked"])
    with contextlib.suppress(OSError):
        files.write_whole(stored_path, key + checked)
    return msgspec.json.decode(checked, type=Loaded)
