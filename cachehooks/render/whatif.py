"""The policy comparison, for a terminal."""

from __future__ import annotations

from cachehooks.render.layout import heading, paint, percent, wrap
from cachehooks.render.policies import (
    NOTHING_PAYS,
    client_sentence,
    growth_sentence,
    projection_sentence,
    saving_sentence,
    upgrade_sentence,
)
from cachehooks.render.tables import figures, label, name, table
from cachehooks.system.client_settings import user_settings_path
from cachehooks.system.paths import settings_path
from cachehooks.text import counted, money, plain
from cachehooks.whatif.figures import Comparison, PolicyRow


def whatif_lines(result: Comparison) -> list[str]:
    lines = [paint(f"These calls cost {money(result.baseline_usd)} (API-equivalent).", "bold")]
    if result.unpriced_calls:
        lines += wrap(f"That leaves out {counted(result.unpriced_calls, 'call')} with no known price.")
    lines += wrap(client_sentence(result.client))
    lines += heading("Each policy alone, and what it adds on today's client") + table(
        [label("policy"), *figures("saves", "share", "adds", "compacts"), name("")],
        (
            (r.name, money(r.saved_usd), percent(r.saved_share), money(r.added_usd), _count(r), _what(r))
            for r in result.policies
            if not r.upper_bound
        ),
    )
    lines += heading("Upper bounds, which no setting achieves") + table(
        [label("policy"), *figures("saves", "share"), name("")],
        ((r.name, money(r.saved_usd), percent(r.saved_share), r.what) for r in result.policies if r.upper_bound),
    )
    if model := wrap(growth_sentence(result.growth)) + wrap(projection_sentence(result.projection)):
        lines += heading("Cost model") + model
    lines += heading("Assumptions") + [line for item in result.assumptions for line in wrap(item, "- ")]
    return lines + heading("Recommendation") + _recommendation(result)


def _count(row: PolicyRow) -> str:
    return f"{row.compactions:,}" if row.compactions else ""


def _what(row: PolicyRow) -> str:
    return f"ON: {row.what}" if row.is_on else row.what


def _recommendation(result: Comparison) -> list[str]:
    best, on = result.recommendation, [row.name for row in result.policies if row.is_on]
    if not best.policies:
        kept = f"Keep what is on: {', '.join(on)}." if on else "Keep the defaults."
        return wrap(f"{NOTHING_PAYS} {kept}") + wrap(upgrade_sentence(best.upgrade_to))
    lines = wrap(saving_sentence(best)) + wrap(upgrade_sentence(best.upgrade_to))
    if set(best.policies) <= set(on):
        return [*lines, *wrap("This is already on. `cachehooks report` shows what it has saved so far.")]
    for path, settings in ((settings_path(), best.config_toml), (user_settings_path(), best.client_settings)):
        if settings:
            lines += ["", f"In {plain(path)}:", *(f"  {line}" for line in settings)]
    already = f"Already on: {', '.join(on)}. " if on else ""
    return [*lines, "", *wrap(f"{already}`cachehooks apply` or /cachehooks:apply turns the recommendation on.")]
