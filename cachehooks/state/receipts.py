"""A record of each action that the plugin took."""

from typing import Literal

import msgspec

from cachehooks.state.records import RecordLog


class Receipt(msgspec.Struct, kw_only=True):
    format: Literal[1] = 1
    action: str  # trim, compact or ping
    at: float
    after_call: str
    model: str
    context_tokens: int
    cleared_tokens: int = 0
    input_tokens: int = 0
    write_tokens: int = 0
    read_tokens: int = 0
    output_tokens: int = 0


RECEIPTS = RecordLog("receipts", Receipt)
