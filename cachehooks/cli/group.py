"""Loads a command only when it is asked for, and turns expected failures into one line."""

from __future__ import annotations

import errno
import io
import sys
from importlib import import_module
from typing import Any

import click

from cachehooks import __version__
from cachehooks.errors import UserError
from cachehooks.text import plain

COMMANDS = (
    *("status", "watch", "diff", "fingerprints", "report", "misses", "session", "context", "export", "whatif"),
    *("apply", "setup", "statusline", "doctor", "completion", "demo"),
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"cachehooks.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            raise click.ClickException(plain(f"{error.filename or 'Output'}: {error.strerror}.")) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def cli() -> None:
    """Prompt-cache warnings, diffs and reports for Claude Code.

    SESSION is a session id, the start of one, or a transcript's path. PATH is a transcript, an export or a
    folder; without one, all of your transcripts are read.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    cli(prog_name="cachehooks")
