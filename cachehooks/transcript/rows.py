"""The fields of a row that matter. Decoding into these types skips the bulk of a line without building it."""

import contextlib
from datetime import datetime
from typing import Annotated, Any, Optional, Union

import msgspec
from msgspec import Meta, Raw, Struct

from cachehooks.system.json_text import mended, parse_object

MAX_LINE_BYTES = 64 * 2**20
Count = Optional[Annotated[int, Meta(ge=0, le=10**12)]]
Text = Optional[str]


class TierSplit(Struct, gc=False):
    ephemeral_5m_input_tokens: Count = 0
    ephemeral_1h_input_tokens: Count = 0


class Pass(Struct, gc=False):
    input_tokens: Count = None
    cache_creation_input_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    output_tokens: Count = None
    cache_creation: Optional[TierSplit] = None
    type: Text = None
    model: Text = None


class Usage(Pass, gc=False):
    inference_geo: Text = None
    iterations: Optional[list[Pass]] = None
    speed: Text = None


class Block(Struct, gc=False):
    type: Text = None
    name: Text = None
    text: Raw = Raw()
    # Raw values are views into the line: they give a size, and are decoded only where they are needed.
    id: Raw = Raw()
    input: Raw = Raw()
    thinking: Raw = Raw()
    tool_use_id: Raw = Raw()
    content: Raw = Raw()
    is_error: Optional[bool] = False


class Labelled(Struct, gc=False):
    type: Text = None
    hookName: Text = None


class Attachment(Labelled, gc=False):
    content: Raw = Raw()


class Diagnostics(Struct, gc=False):
    cache_miss_reason: Optional[Labelled] = None


class Message(Struct, gc=False):
    model: Text = None
    id: Text = None
    content: Union[list[Block], str, None] = None
    stop_reason: Text = ""  # null on a row written before the reply had ended
    usage: Optional[Usage] = None
    diagnostics: Optional[Diagnostics] = None


class Progress(Labelled, gc=False):
    agentId: Text = None
    message: Union["Row", str, None] = None  # a copy of a subagent's row


class Compaction(Struct, gc=False):
    postTokens: Count = 0


class Row(Struct, gc=False):
    type: str
    parentUuid: Text = None
    isSidechain: Optional[bool] = False
    version: Text = None
    message: Optional[Message] = None
    uuid: Text = None
    timestamp: Optional[Annotated[datetime, Meta(tz=True)]] = None
    data: Optional[Progress] = None
    attachment: Optional[Attachment] = None
    rendered: Raw = Raw()  # what the model sees of an attachment
    entrypoint: Text = None
    parentToolUseID: Raw = Raw()
    effort: Raw = Raw()
    perTurnEffort: Raw = Raw()
    subtype: Text = None
    agentId: Text = None
    isMeta: Optional[bool] = False
    isCompactSummary: Optional[bool] = False
    copyOf: Text = None  # the row that a compaction kept
    rowSource: Text = None
    isApiErrorMessage: Optional[bool] = False
    compactMetadata: Optional[Compaction] = None
    requestRef: Text = None
    promptCacheRequested: Text = None
    id: Text = None
    base: Text = None
    shapeHash: Text = None
    startTime: float = 0  # of a cost-state row, in ms
    totalDuration: float = 0


class Origin(Struct, gc=False):
    """Fields that every row repeats, and that are needed once per file."""

    sessionId: str = ""
    cwd: str = ""


_decode_origin = msgspec.json.Decoder(Origin).decode
decode_row = msgspec.json.Decoder(Row).decode
DECODE_ERRORS = (msgspec.DecodeError, ValueError, RecursionError)


def fitting_fields(values: dict[str, Any], shape: type[Struct]) -> dict[str, Any]:
    fitting = {}
    for name in set(shape.__struct_fields__) & set(values):
        try:
            msgspec.json.decode(msgspec.json.encode({"type": "", name: values[name]}), type=shape)
        except DECODE_ERRORS:
            continue
        fitting[name] = values[name]
    return fitting


def decode_origin(line: bytes) -> Origin:
    try:
        return _decode_origin(line)
    except DECODE_ERRORS:
        return Origin(**fitting_fields(parse_object(line) or {}, Origin))


def salvage_row(line: bytes) -> Optional[Row]:
    """A row that decode_row refused, less its ill-typed fields; None if a call may be lost with it."""
    with contextlib.suppress(*DECODE_ERRORS):
        return decode_row(mended(line))
    values = parse_object(line)
    if values is None or not isinstance(values.get("type"), str):
        return None
    message = values.get("message")
    if isinstance(message, dict):
        if isinstance(content := message.get("content"), list):
            message["content"] = [fitting_fields(block, Block) if isinstance(block, dict) else {} for block in content]
        values["message"] = fitting_fields(message, Message)
    if values["type"] == "assistant" and not (
        isinstance(message, dict) and all(key in values["message"] for key in {"id", "usage"} & set(message))
    ):
        return None
    with contextlib.suppress(*DECODE_ERRORS):
        return decode_row(msgspec.json.encode(fitting_fields(values, Row)))
    return None
