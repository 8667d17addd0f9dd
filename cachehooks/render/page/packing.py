"""JSON that is short enough to send: it names a struct's fields once, and has no digits that nobody reads."""

from __future__ import annotations

import json
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

DECIMALS = 5
TIE_STEP = 50  # half of a tenth of a percent, and so also of a cent, in units of the last decimal
Shapes = dict[str, tuple[str, ...]]


def shortened(number: float) -> float:
    """Whole if rounding would put it on a tie, which the page might then round the other way than the terminal."""
    return round(number, DECIMALS) if round(number * 10**DECIMALS) % TIE_STEP else number


class Block(NamedTuple):
    key: str  # that of a day, a session and so on is its link
    text: str  # JSON with no `<`, so that no name in it can end its element


class Packer:
    """Writes a struct as {"#Class": [values]}, and keeps the names in `shapes`. scripts/base/data.js reads it back."""

    def __init__(self) -> None:
        self.shapes: Shapes = {}

    def _pack(self, struct: Struct) -> dict[str, list[object]]:
        tag = f"#{type(struct).__name__}"
        if self.shapes.setdefault(tag, struct.__struct_fields__) != struct.__struct_fields__:
            raise TypeError(f"Two structs on the page are named {tag}.")
        return {tag: [shortened(value) if isinstance(value, float) else value for value in astuple(struct)]}

    def block(self, key: str, value: object) -> Block:
        return Block(key, json.dumps(value, default=self._pack, separators=(",", ":")).replace("<", "\\u003c"))
