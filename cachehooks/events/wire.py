"""What goes to the client, and what passes between Python and hooks/register.js.

The prompt path imports this only for type checking. msgspec checks requests against it, so it stays valid on 3.9.
"""

from typing import Literal, Optional, TypedDict, Union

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
    gap: str
    at: float
    chosen: bool  # by the user, and not by the planner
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
    notify: Notification  # for the client's own channel
    dialog: Dialog
    replace: dict[str, Placeholder]  # by row
    remove: list[str]  # rows
    summarise: bool
    skip: str


class CompactRequest(TypedDict):
    order: Order
    rows: list[Optional[str]]  # the messages that the client holds


class SpentRequest(TypedDict):
    order: Order
    usage: dict[str, int]  # in the API's names; empty if no request was made
    failed: bool


class RewindRequest(TypedDict):
    last_row: str  # empty if no message is kept


Reply = Union[HookReply, BridgeReply]
