"""What the commands that read many transcripts share: their options, progress and notes on unreadable input."""

from __future__ import annotations

import contextlib
import functools
import re
import sys
import time
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from typing import Any

import click

from cachehooks.errors import UserError
from cachehooks.ledger.figures import Problem
from cachehooks.ledger.load import CALLS_AND_ITEMS, DIGESTS, Ledger, Needs, Scope, load_ledger
from cachehooks.ledger.windows import Window, find_window
from cachehooks.pricing.book import PriceBook
from cachehooks.settings.schema import Settings
from cachehooks.state import retention
from cachehooks.system.paths import projects_dir
from cachehooks.text import counted, plain
from cachehooks.transcript.find import resolve

PROGRESS_FROM_BYTES = 100 * 2**20
NAMED_PROBLEMS = 5
NAMED_DAYS = {"today": 0, "yesterday": 1}
UNITS = {"m": 60, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
WINDOW_NAMES = {"5h": "5h", "7d": "7d", "1w": "7d", "week": "7d"}
WINDOW_HELP = "The subscription's present five hours, or its week."
Command = Callable[..., None]

price_option = click.option("--price-as", metavar="MODEL", help="Price every call as this model.")
paths_option = click.option("--with-paths", is_flag=True, help="Let the file that is written name project files.")
rule_option = click.option(
    "--rule", type=click.Choice(["loss", "study"]), default="loss", help="study: the cost study's own break rule."
)


def parse_time(context: click.Context, parameter: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    if (days_ago := NAMED_DAYS.get(value.lower())) is not None:
        value = (date.today() - timedelta(days=days_ago)).isoformat()
    if relative := re.fullmatch(r"(\d{1,6}) ?(min|[mhdw])", value):
        return time.time() - int(relative[1]) * UNITS[relative[2]]
    try:
        moment = datetime.fromisoformat(re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", value).replace("Z", "+00:00"))
        whole_day = parameter.name == "until" and len(value) <= len("YYYY-MM-DD")
        return (moment + timedelta(days=whole_day)).timestamp()
    except (ValueError, OverflowError, OSError):
        raise click.BadParameter(
            "use a date (2026-09-13, today), a time (2026-09-13T14:00) or an age (7d, 12h)."
        ) from None


def _window_and_paths(value: str | None, paths: Sequence[str]) -> tuple[Window | None, Sequence[str]]:
    """The option's value is optional, so in `--window PATH` it is given the path."""
    if value is None:
        return None, paths
    if name := WINDOW_NAMES.get(value.lower()):
        return find_window(name, time.time()), paths
    try:
        resolve(value)
    except UserError:
        raise UserError(f"--window takes 5h or 7d, not '{plain(value)}'. --since takes any other time.") from None
    return find_window("5h", time.time()), (value, *paths)


def given_paths() -> Sequence[str]:
    """The running command's PATH arguments."""
    parameters = click.get_current_context().params
    return _window_and_paths(parameters["window"], parameters["paths"])[1]


def reads_ledger(needs: Needs = DIGESTS, passes_window: bool = False) -> Callable[[Command], Command]:
    """Adds PATH and the filters, and passes the command a `ledger`."""

    def decorate(command: Command) -> Command:
        @click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path())
        @click.option("--since", metavar="WHEN", callback=parse_time, help="A local date, a time, or an age like 7d.")
        @click.option("--until", metavar="WHEN", callback=parse_time, help="A date includes that whole day.")
        @click.option("--window", is_flag=False, flag_value="5h", metavar="[5h|7d]", help=WINDOW_HELP)
        @click.option("--project", metavar="NAME", default="", help="A project's folder or its name.")
        @functools.wraps(command)
        def run(paths: Sequence[str], since: float | None, until: float | None, project: str, **rest: Any) -> None:
            window, paths = _window_and_paths(rest.pop("window"), paths)
            scope = _scope(since, until, window, project)
            ledger = read_ledger(paths, scope, CALLS_AND_ITEMS if rest.get("html") else needs)
            if needs.items:
                ledger = without_exports(ledger)
            if passes_window:
                rest["window"] = window
            if not (ledger.transcripts or (rest.get("window") and ledger.files)):
                for_program = rest.get("as_json", True)
                click.echo(_nothing_found(paths, ledger, scope), err=for_program)
                if not (for_program or rest.get("html")):
                    return
            command(ledger=ledger, **rest)

        return run

    return decorate


def _scope(since: float | None, until: float | None, window: Window | None, project: str) -> Scope:
    if window and (since, until) != (None, None):
        raise UserError("Choose --window, or --since and --until.")
    scope = Scope(window.start if window else since or 0, float("inf") if until is None else until, project)
    if scope.since >= scope.until:
        raise UserError("--since is later than --until.")
    return scope


def read_ledger(paths: Sequence[str], scope: Scope, needs: Needs) -> Ledger:
    with contextlib.ExitStack() as stack:
        bars: list[Any] = []

        def progress(done: int, total: int) -> None:
            if not bars and total >= PROGRESS_FROM_BYTES and sys.stderr.isatty():
                bars.append(stack.enter_context(click.progressbar(length=total, label="Reading", file=sys.stderr)))
            for bar in bars:
                bar.update(done - bar.pos)

        ledger = load_ledger(paths, scope, progress, needs)
    with contextlib.suppress(OSError):
        if retention.sweep_is_due():
            retention.main()
    for problem in ledger.problems[:NAMED_PROBLEMS]:
        click.echo(plain(f"Skipped in {problem.path}: {_describe(problem)}."), err=True)
    if more := ledger.problems[NAMED_PROBLEMS:]:
        click.echo(f"Skipped in {counted(len(more), 'more file')}, which `report --json` names.", err=True)
    return ledger


def without_exports(ledger: Ledger) -> Ledger:
    """For the commands that need to know what the context held."""
    kept = ledger._replace(transcripts=[transcript for transcript in ledger.transcripts if not transcript.is_export])
    reason = "An export does not say what the context held"
    if ledger.calls and not kept.calls:
        raise UserError(f"{reason}, so this needs transcripts. `report` and `misses` read exports.")
    if left_out := ledger.calls - kept.calls:
        click.echo(f"{reason}. Left out: {counted(left_out, 'call')} that only exports have.", err=True)
    return kept


def _describe(problem: Problem) -> str:
    if not problem.line_numbers:
        return problem.reason
    return f"{counted(problem.lines, 'unreadable line')} (at {', '.join(map(str, problem.line_numbers[:5]))})"


def _nothing_found(paths: Sequence[str], ledger: Ledger, scope: Scope) -> str:
    if ledger.uncounted_calls:
        return f"The transcripts have {counted(ledger.uncounted_calls, 'call')} with no usage at all, and no other."
    if ledger.files:
        filtered = " match those filters" if scope != Scope() else ""
        return f"No API calls in {counted(ledger.files, 'file')}{filtered}."
    where = plain(", ".join(paths) or projects_dir())
    return f"No transcripts in {where}. Name a folder, set CLAUDE_CONFIG_DIR, or try `cachehooks demo`."


def price_book(settings: Settings, price_as: str | None) -> PriceBook:
    if price_as and PriceBook(settings).rates(price_as) is None:
        raise UserError(f"No price is known for '{plain(price_as)}'. Give a full model id, such as claude-opus-5-6.")
    return PriceBook(settings, price_as)
