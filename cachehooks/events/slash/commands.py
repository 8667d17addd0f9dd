"""Runs one of the command line's commands, with the defaults that suit a session."""

from __future__ import annotations

import contextlib
import io
import os
from typing import Any

import click

from cachehooks.cli.group import cli
from cachehooks.errors import UserError
from cachehooks.events.event import Event
from cachehooks.events.slash.fitting import fit_hook_output, fit_screen
from cachehooks.system.json_text import dig
from cachehooks.text import local_time, plain

# The options that keep an answer to one screen. --full leaves them out.
SHORT_FORMS = {
    "report": ["--brief", "--top=3"],
    "context": ["--brief", "--top=3"],
    "misses": ["--limit=5"],
    "session": ["--limit=20"],
    "fingerprints": ["--limit=20"],
    "whatif": [],
    "status": [],
    "watch": [],
}
# These are about this session, unless their arguments say otherwise.
ABOUT_A_SESSION = ("context", "misses", "session", "fingerprints")
CHOICES_OF_CALLS = ("paths", "since", "until", "window", "project", "name", "session")


def run_command(event: Event, name: str, typed: list[str]) -> str:
    presets = {"setup": ["--yes"], "apply": ["--yes"], "doctor": [f"--in-session={event.session_id}"]}
    if name not in (*SHORT_FORMS, *presets, "diff", "export", "demo"):
        raise UserError(f"There is no /cachehooks:{plain(name, 30)}. Type /cachehooks: to see the commands.")
    is_short = name in SHORT_FORMS and not {"--full", "--json", "--help"}.intersection(typed)
    arguments = [word for word in typed if not (name in SHORT_FORMS and word in ("--full", "--all"))]
    chosen, before = _parameters(name, arguments), presets.get(name, [])
    has_transcript = os.path.isfile(event.transcript)
    this_session = event.transcript if has_transcript else event.session_id
    if name in ABOUT_A_SESSION and not ("--all" in typed or any(map(chosen.get, CHOICES_OF_CALLS))):
        if not has_transcript and name != "fingerprints":
            return "This session has made no call yet." + " --all covers every session." * (name != "session")
        before = [this_session]
    elif name == "diff" and not chosen.get("other"):
        before = [this_session]
    elif name == "export" and not chosen.get("output"):
        ending = chosen.get("layout") or "csv"
        before = ["--output", os.path.abspath(f"cachehooks-{local_time(event.now, '%Y-%m-%d')}.{ending}")]
    text = _output_of([name, *before, *(SHORT_FORMS[name] if is_short else ()), *arguments], event)
    text = text.replace("`cachehooks context` shows", "/cachehooks:context --all shows")
    text = text.replace("`cachehooks context --", "`/cachehooks:context --")
    text = fit_screen(text) if is_short else text
    return text if event.bridge else fit_hook_output(text)


def _parameters(name: str, arguments: list[str]) -> dict[str, Any]:
    """As far as they parse; the run itself reports a mistake."""
    command = cli.get_command(click.Context(cli), name)
    return command.make_context(name, list(arguments), resilient_parsing=True).params if command else {}


def _output_of(argv: list[str], event: Event) -> str:
    reported = None
    if breakdown := dig(event.fields, "usage", "context", "breakdown"):
        from cachehooks.breakdown.reported import ReportedPrefix

        reported = ReportedPrefix(os.path.realpath(event.transcript), breakdown)
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        try:
            cli.main(argv, "cachehooks", standalone_mode=False, obj=reported)
        except click.ClickException as error:
            print(plain(error.format_message()))
    return output.getvalue()
