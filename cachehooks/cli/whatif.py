"""cachehooks whatif"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from typing import Any

import click

from cachehooks.cli.output import json_option, print_json, print_lines, settings_or_defaults
from cachehooks.cli.reading import price_book, price_option, reads_ledger
from cachehooks.errors import UserError
from cachehooks.ledger.load import CALLS_AND_ITEMS, Ledger
from cachehooks.settings.schema import Settings
from cachehooks.system.client_settings import SMALL_WINDOW_TOKENS, SMALLEST_WINDOW_TOKENS
from cachehooks.text import parse_count, plain
from cachehooks.whatif.compare import compare_policies
from cachehooks.whatif.growth import fit_growth, project_session
from cachehooks.whatif.policies import Parameters


class Count(click.IntRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        with contextlib.suppress(ValueError):
            value = int(count) if (count := parse_count(str(value))).is_integer() else value
        return super().convert(value, param, ctx)


COUNT, AMOUNT = Count(0, 10**12), click.FloatRange(0, 1e12)
# option: (table in config.toml, key, type)
SETTING_OPTIONS = {
    "min_usd": ("warn", "min_usd", AMOUNT),
    "keep_tokens": ("trim", "keep_tokens", COUNT),
    "high_tokens": ("bounded_history", "high_tokens", COUNT),
    "low_tokens": ("bounded_history", "low_tokens", COUNT),
    "keep_results": ("bounded_history", "keep_results", COUNT),
    "horizon_calls": ("bounded_history", "horizon_calls", COUNT),
    "pause_seconds": ("compact_when_due", "pause_seconds", AMOUNT),
    "pause_factor": ("compact_when_due", "pause_factor", AMOUNT),
    "mid_turn_factor": ("compact_when_due", "mid_turn_factor", AMOUNT),
    "words_tokens": ("compact_when_due", "words_tokens", COUNT),
    "compact_min_tokens": ("compact_before_expiry", "min_tokens", COUNT),
    "compact_on_5m": ("compact_before_expiry", "on_5m", click.BOOL),
    "keep_minutes": ("keep_warm", "max_minutes", AMOUNT),
}


def setting_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, (table, key, kind) in reversed(SETTING_OPTIONS.items()):
        option = click.option(f"--{name.replace('_', '-')}", type=kind, metavar="VALUE", help=f"As [{table}] {key}.")
        command = option(command)
    return command


def _with_options(settings: Settings, options: dict[str, Any]) -> Settings:
    for name, (table, key, _) in SETTING_OPTIONS.items():
        if options[name] is not None:
            settings = settings._replace(**{table: getattr(settings, table)._replace(**{key: options[name]})})
    if settings.bounded_history.low_tokens >= settings.bounded_history.high_tokens:
        raise UserError(f"--low-tokens ({settings.bounded_history.low_tokens}) must be below --high-tokens.")
    return settings


@click.command()
@reads_ledger(CALLS_AND_ITEMS)
@setting_options
@click.option("--summary-tokens", type=COUNT, default=0, help="Charge bounded history for a summary per batch.")
@click.option(
    "--window-tokens", type=Count(SMALLEST_WINDOW_TOKENS, 10**6), default=SMALL_WINDOW_TOKENS, help="Of compact_window."
)
@click.option("--prunes-within", type=COUNT, metavar="CALLS", help="Move a prune at most this far.")
@click.option("--session", help="The session whose next turns to price (default: the latest).")
@price_option
@json_option
def whatif(ledger: Ledger, session: str | None, price_as: str | None, as_json: bool, **options: Any) -> None:
    """What would each policy have saved?"""
    settings = _with_options(settings_or_defaults(), options)
    book = price_book(settings, price_as)
    if session:
        matches = {t.session_id for t in ledger.transcripts if t.session_id.startswith(session)}
        if len(matches) != 1:
            raise UserError(f"'{plain(session)}' matches {len(matches)} of the sessions read; it must match one.")
        session = matches.pop()
    parameters = Parameters(
        settings, time.time(), options["summary_tokens"], options["prunes_within"], options["window_tokens"]
    )
    result = compare_policies(ledger, book, parameters)
    result.growth, result.projection = fit_growth(ledger, book), project_session(ledger, book, session)
    if as_json:
        print_json(result)
    else:
        from cachehooks.render.whatif import whatif_lines

        print_lines(whatif_lines(result))
