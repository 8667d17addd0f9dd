"""The policy comparison, for a terminal."""

from __future__ import annotations

from cachehooks.render.layout import heading, paint, percent, wrap
from cachehooks.render.tables import figures, label, name, table
from cachehooks.system.client_settings import user_settings_path
from cachehooks.system.paths import settings_path
from cachehooks.text import counted, money, plain, tokens
from cachehooks.whatif.figures import Comparison, Growth, Projection, Recommendation


def whatif_lines(result: Comparison) -> list[str]:
    lines = [paint(f"These calls cost {money(result.baseline_usd)} (API-equivalent).", "bold")]
    if result.unpriced_calls:
        lines += wrap(f"That leaves out {counted(result.unpriced_calls, 'call')} with no known price.")
    for title, upper_bound in (("Each policy alone", False), ("Upper bounds, which no setting achieves", True)):
        rows = (row for row in result.policies if row.upper_bound == upper_bound)
        lines += heading(title) + table(
            [label("policy"), *figures("saves", "share"), name("")],
            ((r.name, money(r.saved_usd), percent(r.saved_share), r.what) for r in rows),
        )
    lines += _growth(result.growth, result.projection)
    lines += heading("Assumptions") + [line for item in result.assumptions for line in wrap(item, "- ")]
    return lines + heading("Recommendation") + _recommendation(result.recommendation)


def _growth(fit: Growth | None, projection: Projection | None) -> list[str]:
    lines = []
    if fit and fit.sessions:
        lines += wrap(
            f"Cumulative cost grows as turns^{fit.exponent:.2f} (R² {fit.r_squared:.3f}; medians over "
            f"{counted(fit.sessions, 'session')}). 1 is a steady cost per turn, 2 a history that only grows."
        )
    if projection:
        lines += wrap(
            f"The next {projection.turns} turns of {projection.session_id[:8]} "
            f"({tokens(projection.context_tokens)} tokens) would cost {money(projection.as_is_usd)}, "
            f"or {money(projection.compacted_usd)} after compacting now."
        )
    return heading("Cost model") + lines if lines else []


def _recommendation(best: Recommendation) -> list[str]:
    if not best.policies:
        return ["Keep the defaults: no policy would have saved enough."]
    lines = wrap(f"{' + '.join(best.policies)}: {money(best.saved_usd)} saved, {percent(best.saved_share)}.")
    for path, settings in ((settings_path(), best.config_toml), (user_settings_path(), best.client_settings)):
        if settings:
            lines += ["", f"In {plain(path)}:", *(f"  {line}" for line in settings)]
    return lines
