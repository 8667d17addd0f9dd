"""Versioned user data: one immutable JSON file per record, so that no lock is needed and none is ever torn."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import Generic, TypeVar

import msgspec

from cachehooks.system import files
from cachehooks.system.paths import safe_name, state_path

Record = TypeVar("Record", bound=msgspec.Struct)


class RecordLog(Generic[Record]):
    def __init__(
        self, kind: str, record_type: type[Record], migrate: Callable[[Record], Record] = lambda old: old
    ) -> None:
        self.kind = kind
        self.record_type = record_type
        self._migrate = migrate

    def add(self, session_id: str, record: Record) -> str:
        path = state_path(self.kind, safe_name(session_id), f"{time.time_ns():020}-{os.getpid()}.json")
        self.write(path, record)
        return path

    def write(self, path: str, record: Record) -> None:
        files.write_object(path, msgspec.to_builtins(record))

    def read(self, path: str) -> Record | None:
        try:
            return self._migrate(msgspec.convert(files.read_object(path), self.record_type))
        except msgspec.ValidationError:
            return None

    def paths(self, session_id: str) -> list[str]:
        folder = state_path(self.kind, safe_name(session_id))
        return [os.path.join(folder, name) for name in files.list_folder(folder) if name.endswith(".json")]

    def of(self, session_id: str) -> list[Record]:
        """The session's records, oldest first."""
        return [record for path in self.paths(session_id) if (record := self.read(path))]

    def sessions(self) -> list[str]:
        return files.list_folder(state_path(self.kind))
