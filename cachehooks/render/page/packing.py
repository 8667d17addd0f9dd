"""JSON that is short enough to send: it names a struct's fields once, and has no digits that nobody reads."""

from __future__ import annotations

import json

from msgspec import Struct
from msgspec.structs import astuple

DECIMALS = 5
TIE_STEP = 50  # half of a tenth of a percent, and so also of a cent, in units of the last decimal


def shortened(number: float) -> float:
    """Whole if rounding would put it on a tie, which the page might then round the other way than the terminal."""
    return round(number, DECIMALS) if round(number * 10**DECIMALS) % TIE_STEP else number


class Packer:
    """Writes a struct as {"#N": [values]}, where `shapes[N]` has the names. scripts/base/data.js reads it back."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, ...], int] = {}

    @property
    def shapes(self) -> list[tuple[str, ...]]:
        return list(self._numbers)

    def _pack(self, struct: Struct) -> dict[str, list[object]]:
        number = self._numbers.setdefault(struct.__struct_fields__, len(self._numbers))
        return {f"#{number}": [shortened(value) if isinstance(value, float) else value for value in astuple(struct)]}

    def script_text(self, value: object) -> str:
        """With no `<`, no text in it can end its element."""
        return json.dumps(value, default=self._pack, separators=(",", ":")).replace("<", "\\u003c")
