"""cachehooks apply"""

from __future__ import annotations

import time

import click

from cachehooks.cli.output import print_lines, settings_or_defaults
from cachehooks.cli.reading import read_ledger
from cachehooks.ledger.load import CALLS_AND_ITEMS, EVERYTHING
from cachehooks.pricing.book import PriceBook
from cachehooks.render.layout import wrap
from cachehooks.render.policies import NOTHING_PAYS, saving_sentence, side_effects, upgrade_sentence
from cachehooks.settings.load import load
from cachehooks.system.client_settings import user_settings_path
from cachehooks.system.paths import settings_path
from cachehooks.system.versions import NEWEST
from cachehooks.text import plain
from cachehooks.whatif.applying import Change, apply_changes, changes_for, undo_changes
from cachehooks.whatif.compare import compare_policies
from cachehooks.whatif.policies import Parameters, policies_on
from cachehooks.whatif.recommendation import lacks_policies

WITHOUT_HISTORY = ["compact_when_due"]
FEWEST_TELLING_CALLS = 200


def _choose(parameters: Parameters) -> tuple[list[str], list[str]]:
    """The policies, and why."""
    ledger, book = read_ledger([], EVERYTHING, CALLS_AND_ITEMS), PriceBook(parameters.settings)
    result = compare_policies(ledger, book, parameters)
    best = result.recommendation
    if best.policies:
        return best.policies, [f"On your history, {saving_sentence(best)}", upgrade_sentence(best.upgrade_to)]
    if ledger.calls - result.unpriced_calls >= FEWEST_TELLING_CALLS:
        return [], [NOTHING_PAYS, upgrade_sentence(best.upgrade_to)]
    why = "There is too little priced history to replay, so this is the usual best: compact_when_due."
    upgrade = NEWEST if lacks_policies(ledger.newest_version, WITHOUT_HISTORY) else None
    return WITHOUT_HISTORY, [f"{why} It does nothing in short sessions.", upgrade_sentence(upgrade)]


def _say(*sentences: str) -> None:
    print_lines(line for sentence in sentences for line in wrap(sentence))


def _list(changes: list[Change]) -> None:
    for path, in_config in ((settings_path(), True), (user_settings_path(), False)):
        if lines := [plain(f"  {change}") for change in changes if bool(change.table) == in_config]:
            print_lines([f"In {plain(path)}:", *lines])


def _undo() -> None:
    undone, left = undo_changes()
    if undone:
        _say("Taken back:")
        _list(undone)
    if left:
        _say(f"Left as you have since changed it: {', '.join(change.table or change.key for change in left)}.")
    if not (undone or left):
        _say("There is nothing to undo.")


@click.command()
@click.option("--undo", is_flag=True, help="Put back what was there.")
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def apply(undo: bool, dry_run: bool, yes: bool) -> None:
    """Turn on what `whatif` recommends."""
    if undo and dry_run:
        raise click.UsageError("Choose one of --undo and --dry-run.")
    if undo:
        _undo()
        return
    parameters = Parameters(settings_or_defaults(), time.time())
    policies, reasons = _choose(parameters)
    on = policies_on(parameters)
    changes = changes_for(name for name in policies if name not in on)
    _say(*reasons)
    if not changes:
        _say("Nothing was changed." + (f" Already on: {', '.join(on)}." if on else ""))
        return
    _list(changes)
    _say(*side_effects(policies))
    if dry_run:
        _say("Nothing was changed.")
        return
    if not yes:
        click.confirm("Turn it on?", default=True, abort=True)
    apply_changes(changes)
    _say("It is on now. `apply --undo` puts your files back, and `report` shows what it has saved.")
    if outranked := [name for name in policies if name not in policies_on(Parameters(load().settings, parameters.now))]:
        _say(f"But an environment variable outranks {', '.join(outranked)}; unset it for that to take effect.")
