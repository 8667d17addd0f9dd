"""The JSON that the client passes on standard input."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Payload:
    def __init__(self, data: bytes) -> None:
        self.fields: dict[str, Any] = dict(json.loads(data.decode("utf-8-sig", "replace")))
        self.session_id = self.text("session_id")
        self.transcript = self.text("transcript_path")

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    def number(self, key: str) -> float:
        value = self.fields.get(key)
        return value if isinstance(value, (int, float)) else 0
