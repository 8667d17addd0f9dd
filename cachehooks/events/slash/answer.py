"""Routes a slash command to the command line's own code, or to a session control."""

from __future__ import annotations

import contextlib
import io
import os
import shlex
from typing import NamedTuple

from cachehooks.errors import UserError
from cachehooks.events.event import COMMAND_PREFIX, Event
from cachehooks.events.slash.controls import CONTROLS
from cachehooks.events.wire import Effect
from cachehooks.state.logs import log_error
from cachehooks.text import plain

# The columns that the client keeps for its margins, and for the plugin's name before each line of the hooks module.
MARGIN, NAME = 10, 14
MOST_CHARACTERS = 9_000  # the client moves longer hook output to a file


class Answer(NamedTuple):
    text: str
    effects: list[Effect]


def answer(event: Event, prompt: str) -> Answer:
    """Never raises: an unanswered command would go to the model."""
    name, *rest = prompt.removeprefix(COMMAND_PREFIX).split(maxsplit=1) or [""]
    columns = int(event.number("columns") or 80) - MARGIN - NAME * event.bridge
    os.environ.update(COLUMNS=str(columns), NO_COLOR="1")
    try:
        text, effects = _route(event, name, _words("".join(rest)))
    except UserError as error:
        text, effects = str(error), []
    except Exception as error:
        log_error("slash command", error)
        text, effects = "cachehooks could not answer. /cachehooks:doctor shows the error.", []
    if len(text) > MOST_CHARACTERS:
        text = (
            f"{text[:MOST_CHARACTERS].rpartition(chr(10))[0]}\n… cut here; `cachehooks {name}` in a terminal shows all."
        )
    return Answer(text.strip("\n"), effects)


def _words(text: str) -> list[str]:
    """Quotes group words, as in a shell. A backslash is part of a Windows path."""
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.escape, lexer.commenters = True, "", ""
    try:
        return list(lexer)
    except ValueError:
        raise UserError("A quote is not closed.") from None


def _route(event: Event, name: str, arguments: list[str]) -> Answer:
    if name in CONTROLS:
        return Answer(*CONTROLS[name](event, arguments))
    has_transcript = os.path.isfile(event.transcript)
    is_filtered = any(word.startswith(("--since", "--until", "--project")) for word in arguments)
    if name == "misses" and not (has_transcript or is_filtered):
        return Answer("This session has made no call yet.", [])
    presets = {
        "diff": [event.transcript if has_transcript else event.session_id],
        "misses": ["--limit=10"] + [event.transcript] * (not is_filtered),
        "report": ["--top=3"],
        "setup": ["--yes"],
        "doctor": [f"--in-session={event.session_id}"],
    }
    if name not in presets:
        raise UserError(f"There is no /cachehooks:{plain(name, 30)}. Type /cachehooks: to see the commands.")
    return Answer(_run_command([name, *presets[name], *arguments]), [])


def _run_command(argv: list[str]) -> str:
    import click

    from cachehooks.cli.group import cli

    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        try:
            cli.main(argv, "cachehooks", standalone_mode=False)
        except click.ClickException as error:
            print(plain(error.format_message()))
    return output.getvalue()
