"""Many sessions' clocks in a table."""

from __future__ import annotations

from collections.abc import Sequence

from rich.table import Table

from cachehooks.live.naming import LISTED_HEADER, listed_name
from cachehooks.live.situation import Situation
from cachehooks.render.status import by_urgency
from cachehooks.render.tables import figures, label, make_table, name
from cachehooks.text import duration, folder_name, money, tokens

STATE_STYLES = {"warm": "green", "expiring": "yellow", "cold": "dim", "unknown": "dim"}


def clock_table(situations: Sequence[Situation]) -> Table:
    ordered, rows = sorted(situations, key=by_urgency), []
    for situation in ordered:
        clock, stakes, state = situation.clock, situation.stakes, situation.cache_state
        interval = duration(abs((clock.expires_at or 0) - situation.now))
        since = f"{interval} ago" if situation.has_expired else "will miss"
        rows.append(
            (
                situation.notes.id[:8],
                state,
                {"unknown": "-", "cold": since}.get(state, f"in {interval}"),
                tokens(clock.context) if clock.context else "-",
                money(stakes.usd(stakes.stake)) if clock.call else "-",
                listed_name(folder_name(situation.start.project or situation.tail.folder), situation.transcript),
            )
        )
    styles = [STATE_STYLES[row[1]] for row in rows]
    columns = [label("session"), label("cache"), *figures("expiry", "context", "stake"), name(LISTED_HEADER)]
    return make_table(columns, rows, styles)
