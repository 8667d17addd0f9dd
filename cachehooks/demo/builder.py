"""Writes a transcript in the client's format."""

from __future__ import annotations

import time
import uuid
from datetime import datetime
from pathlib import Path
from typing import Any

from cachehooks.system.json_text import dumps
from cachehooks.text import utc_time


class TranscriptBuilder:
    """Rows are stamped with a clock that starts `age` seconds ago and moves only through `wait`."""

    def __init__(
        self, path: Path, age: float = 0, ttl: str = "1h", model: str = "claude-opus-5-6", version: str = "2.1.358"
    ) -> None:
        self.path, self.ttl, self.model, self.version = path, ttl, model, version
        self.folder = "/home/dev/app"
        self.now = time.time() - age
        self.cached = 0
        self.last_id = ""
        self.last_row: str | None = None
        self.last_tool_use = ""
        self.rows: list[dict[str, Any]] = []
        self._saved = 0

    def wait(self, seconds: float) -> TranscriptBuilder:
        self.now += seconds
        return self

    def row(self, kind: str, **fields: Any) -> TranscriptBuilder:
        parent, self.last_row = self.last_row, str(uuid.uuid4())
        common = {"cwd": self.folder, "sessionId": self.path.stem, "version": self.version}
        stamp = {"uuid": self.last_row, "timestamp": utc_time(self.now)}
        self.rows.append({"parentUuid": parent, "isSidechain": False, **common, "type": kind, **stamp, **fields})
        return self

    def prompt(self, text: str = "Please go on.", **fields: Any) -> TranscriptBuilder:
        return self.row("user", message={"role": "user", "content": text}, **fields)

    def tool_result(self, text: str = "done", **fields: Any) -> TranscriptBuilder:
        result = {"type": "tool_result", "tool_use_id": self.last_tool_use, "content": text}
        return self.row("user", message={"role": "user", "content": [result]}, **fields)

    def call(
        self,
        write: int,
        read: int | None = None,
        output: int = 100,
        tool: str = "",
        usage: dict[str, Any] | None = None,
        arguments: dict[str, Any] | None = None,
        **fields: Any,
    ) -> TranscriptBuilder:
        """A reply in two rows, as the client writes it. `read` defaults to a full hit."""
        read = self.cached if read is None else read
        self.cached, self.last_id = read + write, f"msg_{uuid.uuid4().hex[:24]}"
        self.last_tool_use = f"toolu_{self.last_id[4:]}"
        split = {f"ephemeral_{tier}_input_tokens": write if tier == self.ttl else 0 for tier in ("5m", "1h")}
        counts = {"input_tokens": 2, "cache_creation_input_tokens": write, "cache_read_input_tokens": read}
        last: dict[str, Any] = {"type": "text", "text": "Done."}
        if tool:
            last = {"type": "tool_use", "id": self.last_tool_use, "name": tool, "input": arguments or {}}
        for block, written in (({"type": "thinking", "thinking": ""}, min(1, output)), (last, output)):
            full = {**counts, "output_tokens": written, "cache_creation": split, **(usage or {})}
            message = {"model": self.model, "id": self.last_id, "role": "assistant", "content": [block], "usage": full}
            self.row("assistant", message=message, **fields)
        return self

    def turn(self, write: int, read: int | None = None, **options: Any) -> TranscriptBuilder:
        return self.prompt().call(write, read, **options)

    def compact(self, **metadata: Any) -> TranscriptBuilder:
        self.cached, self.last_row = 0, None
        return self.row("system", subtype="compact_boundary", compactMetadata={"trigger": "manual", **metadata})

    def age(self, seconds: float) -> TranscriptBuilder:
        """Moves the whole transcript into the past and saves it, as if that time had gone by."""
        for row in self.rows:
            row["timestamp"] = utc_time(
                datetime.strptime(row["timestamp"], "%Y-%m-%dT%H:%M:%S.%f%z").timestamp() - seconds
            )
        self.now -= seconds
        self._saved = 0
        return self.save()

    def save(self) -> TranscriptBuilder:
        """Appends the rows that are not in the file yet."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        lines = (dumps(row) + "\n" for row in self.rows[self._saved :])
        with self.path.open("ab" if self._saved else "wb") as file:
            file.write("".join(lines).encode())
        self._saved = len(self.rows)
        return self
