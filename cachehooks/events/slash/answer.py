"""Routes a slash command to the command line's own code, or to a session control."""

from __future__ import annotations

import os
import shlex
from datetime import datetime
from typing import NamedTuple

from cachehooks.errors import UserError
from cachehooks.events.event import COMMAND_PREFIX, Event
from cachehooks.events.slash.controls import CONTROLS
from cachehooks.events.wire import Effect
from cachehooks.state.logs import log_error
from cachehooks.state.quota import WINDOWS, note_reading
from cachehooks.system.json_text import dig

# The columns that the client keeps for its margins, and for the plugin's name before each line of the hooks module.
MARGIN, NAME = 10, 14


class Answer(NamedTuple):
    text: str
    effects: list[Effect]


def answer(event: Event, prompt: str) -> Answer:
    """Never raises: an unanswered command would go to the model."""
    name, *rest = prompt.removeprefix(COMMAND_PREFIX).split(maxsplit=1) or [""]
    columns = int(event.number("columns") or 80) - MARGIN - NAME * event.bridge
    os.environ.update(COLUMNS=str(columns), NO_COLOR="1")
    try:
        _note_quota(event)
        text, effects = _route(event, name, _words("".join(rest)))
    except UserError as error:
        text, effects = str(error), []
    except Exception as error:
        log_error("slash command", error)
        text, effects = "cachehooks could not answer. /cachehooks:doctor shows the error.", []
    return Answer(text.strip("\n"), effects)


def _note_quota(event: Event) -> None:
    limits = dig(event.fields, "usage", "rateLimits")
    for limit in limits if isinstance(limits, list) else ():
        for window, (kind, _) in WINDOWS.items():
            if dig(limit, "kind") == kind:
                try:
                    resets_at = datetime.fromisoformat(str(limit.get("resetsAt")).replace("Z", "+00:00")).timestamp()
                except ValueError:
                    continue
                note_reading(window, limit.get("percentUsed"), resets_at, event.now)


def _words(text: str) -> list[str]:
    """Quotes group words and ~ is the home folder, as in a shell. A backslash is part of a Windows path."""
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.escape, lexer.commenters = True, "", ""
    try:
        return list(map(os.path.expanduser, lexer))
    except ValueError:
        raise UserError("A quote is not closed.") from None


def _route(event: Event, name: str, arguments: list[str]) -> Answer:
    if name in CONTROLS and not (name == "status" and arguments):
        return Answer(*CONTROLS[name](event, arguments))
    from cachehooks.events.slash.commands import run_command

    return Answer(run_command(event, name, arguments), [])
