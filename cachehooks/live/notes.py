"""One session's folder."""

from __future__ import annotations

import os

from cachehooks.system import files
from cachehooks.system.paths import safe_name, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Notes:
    """Small named JSON objects, one file each, so that writers need no lock."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def path(self, name: str) -> str:
        return os.path.join(self.folder, safe_name(name))

    def read(self, name: str) -> dict[str, Any]:
        return files.read_object(self.path(name))

    def write(self, name: str, **values: object) -> None:
        files.write_object(self.path(name), values)

    def drop(self, name: str) -> None:
        files.remove(self.path(name))

    def take(self, name: str) -> dict[str, Any]:
        values = self.read(name)
        self.drop(name)
        return values

    def has(self, name: str) -> bool:
        return os.path.exists(self.path(name))

    def count(self, prefix: str) -> int:
        return sum(name.startswith(prefix) for name in files.list_folder(self.folder))

    def claim(self, name: str) -> bool:
        """True for exactly one caller. Where nothing can be stored it is never true, so nothing repeats."""
        try:
            open(self.path(name), "xb", opener=files.open_private).close()
        except OSError:
            return False
        return True


class SessionState:
    def __init__(self, session_id: str) -> None:
        self.id = session_id
        self.folder = state_path("sessions", safe_name(session_id))
        self.outlook_path = os.path.join(self.folder, "outlook.json")
        self.tick_path = os.path.join(self.folder, "watched", "tick")
        self.facts = Notes(os.path.join(self.folder, "facts"))  # a change here outdates the outlook
        self.memos = Notes(os.path.join(self.folder, "memos"))  # what was already said or done

    def ring(self) -> None:
        """Makes the client run the FileChanged hook."""
        files.write_whole(self.tick_path, os.urandom(8).hex().encode())
