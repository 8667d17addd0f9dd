"""JSON off the prompt path. orjson is loaded on first use, since most hooks never get that far."""

from __future__ import annotations

import json
import re
from typing import Any

from msgspec.structs import astuple

from cachehooks.system.files import read_bounded

LARGEST_FILE_BYTES = 16 * 2**20
# An escaped backslash and a whole pair are matched only to be stepped over.
SURROGATE_ESCAPES = r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)"


def mended(data: bytes) -> bytes:
    """Without what the fast parsers refuse and the client writes or accepts: lone surrogates, bad UTF-8, a BOM."""
    text = data.decode("utf-8-sig", "replace")
    return re.sub(SURROGATE_ESCAPES, lambda found: "?" if found[1] else found[0], text).encode()


def parse_object(data: bytes) -> dict[str, Any] | None:
    import orjson

    try:
        value = orjson.loads(mended(data))
    except orjson.JSONDecodeError:
        return None
    return value if isinstance(value, dict) else None


def read_json(path: str) -> dict[str, Any]:
    """The object in a file of the client's or the user's; empty if there is none."""
    data = read_bounded(path, LARGEST_FILE_BYTES)
    return (parse_object(data) or {}) if data else {}


def fields_of(struct: Any) -> dict[str, Any]:
    return dict(zip(struct.__struct_encode_fields__, astuple(struct)))


def dumps(value: Any, indent: bool = False) -> str:
    import orjson

    options = orjson.OPT_INDENT_2 if indent else 0
    try:
        return orjson.dumps(value, default=fields_of, option=options).decode()
    except orjson.JSONEncodeError:  # a lone surrogate, as in a file name that is not valid Unicode
        return json.dumps(value, default=fields_of, indent=2 if indent else None)


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
