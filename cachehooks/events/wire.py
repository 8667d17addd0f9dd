"""What goes to the client, and what passes between Python and hooks/register.js.

The prompt path imports this only for type checking. msgspec checks requests against it, so it stays valid on 3.9.
"""

from typing import Literal, Optional, TypedDict, Union

from msgspec import Struct

from cachehooks.live.shapes import Limits
from cachehooks.policy.pause import ActionKind


class HookReply(TypedDict, total=False):
    systemMessage: str
    terminalSequence: str
    decision: Literal["block"]
    reason: str
    hookSpecificOutput: dict[str, object]


class Order(TypedDict):
    """An action on its way through the bridge. It comes back with the request that checks it, or reports on it."""

    do: ActionKind
    policy: str  # or the user's choice: "dialog", "trim" or "away"
    gap: str
    at: float
    context: int
    mid_turn: bool
    agent: str  # empty for the main thread
    then: str  # said when it is done


class Log(TypedDict):
    log: str


class Suggest(TypedDict):
    suggest: str


class Ping(TypedDict):
    ping: str
    order: Order


class Compact(TypedDict):
    compact: str  # the argument of /compact
    order: Order


Effect = Union[Log, Suggest, Ping, Compact]


class Lower(TypedDict):
    """Starts an action in mid-turn: with this window the client compacts before its next request."""

    window: int
    order: Order


class Choice(TypedDict):
    label: str
    drop: str  # why the prompt is not sent; empty to send it
    effects: list[Effect]


class Dialog(TypedDict):
    header: str
    question: str
    choices: list[Choice]  # the last also stands for Esc
    typed: str  # why the prompt is not sent, when the user types an answer


class ClearedResult(TypedDict):
    tool_use_id: str
    text: str
    isError: bool


class Placeholder(TypedDict):
    role: Literal["user"]
    text: str
    toolUses: list[None]
    toolResults: list[ClearedResult]


class Notification(TypedDict):
    title: str
    text: str


class BridgeReply(TypedDict, total=False):
    outlook: str  # its path
    effects: list[Effect]
    watch: Optional[Limits]  # when to send the next BridgeTurn; never, if null
    lower: Lower
    notify: Notification  # for the client's own channel
    dialog: Dialog
    replace: dict[str, Placeholder]  # by row
    remove: list[str]  # rows
    summarise: bool
    words: str  # a user message to put after the summary
    skip: str


class TurnRequest(TypedDict):
    agent: str
    last_tool: str  # its tool_use_id


# A plugin that runs in place is updated under its open sessions, whose bridge leaves out the newer fields.
class CompactRequest(Struct, kw_only=True):
    order: Optional[Order]  # null for the client's own compaction, or the user's
    agent: str = ""
    rows: list[Optional[str]]  # the messages that the client holds


class SpentRequest(Struct):
    order: Order
    usage: dict[str, object] = {}  # in the API's names; empty if no request was made
    failed: bool = False


class RewindRequest(TypedDict):
    last_row: str  # empty if no message is kept


Reply = Union[HookReply, BridgeReply]
