"""Small values, one file each, so that writers need no lock. The prompt path loads this, so it imports no library."""

from __future__ import annotations

import os

from cachehooks.system import files
from cachehooks.system.paths import safe_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Generic, TypeVar

    Value = TypeVar("Value")
else:
    Value, Generic = None, {None: object}  # so that `Generic[Value]` needs no import


class Flag:
    def __init__(self, folder: str, name: str) -> None:
        self.path = folder + os.sep + name

    def is_set(self) -> bool:
        return os.path.exists(self.path)

    def claim(self) -> bool:
        """Sets it. True for exactly one caller; where nothing can be stored it is never true, so nothing repeats."""
        try:
            open(self.path, "xb", opener=files.open_private).close()
        except OSError:
            return False
        return True

    def drop(self) -> None:
        files.remove(self.path)


class Flags:
    """One flag per key, such as a gap or a call."""

    def __init__(self, folder: str, name: str) -> None:
        self._folder, self._prefix = folder, f"{name}-"

    def __getitem__(self, key: object) -> Flag:
        return Flag(self._folder, safe_name(f"{self._prefix}{key}"))

    def count(self) -> int:
        return sum(name.startswith(self._prefix) for name in files.list_folder(self._folder))


class Note(Flag, Generic[Value]):
    """`blank` is what a missing or damaged note reads as."""

    def __init__(self, folder: str, name: str, field: str, blank: Value) -> None:
        super().__init__(folder, name)
        self._field, self._blank = field, blank

    def read(self) -> Value:
        value = files.read_object(self.path).get(self._field)
        kinds = (int, float) if isinstance(self._blank, float) else type(self._blank)
        return value if isinstance(value, kinds) else self._blank  # type: ignore[return-value]

    def write(self, value: Value) -> None:
        files.write_object(self.path, {self._field: value})

    def take(self) -> Value:
        value = self.read()
        self.drop()
        return value
