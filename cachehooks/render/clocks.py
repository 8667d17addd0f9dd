"""Many sessions' clocks in a table."""

from __future__ import annotations

from collections.abc import Sequence

from rich.table import Table

from cachehooks.live.naming import LISTED_HEADER, listed_name
from cachehooks.live.overview import Glance
from cachehooks.render.tables import figures, label, lines_of, make_table, name
from cachehooks.text import duration, folder_name, money, tokens

MOST_ROWS = 50
STATE_STYLES = {"warm": "green", "expiring": "yellow", "cold": "dim", "unknown": "dim"}


def clock_table(glances: Sequence[Glance]) -> Table:
    rows = []
    for glance in glances[:MOST_ROWS]:
        clock, stakes = glance.clock, glance.stakes
        interval = duration(abs((clock.expires_at or 0) - glance.now))
        since = f"{interval} ago" if clock.state_by_time(glance.now) == "cold" else "will miss"
        rows.append(
            (
                glance.named.session_id[:8],
                glance.state,
                {"unknown": "-", "cold": since}.get(glance.state, f"in {interval}"),
                tokens(clock.context) if clock.context else "-",
                money(stakes.usd(stakes.stake)) if clock.call else "-",
                listed_name(folder_name(glance.project), glance.named.transcript),
            )
        )
    styles = [STATE_STYLES[row[1]] for row in rows]
    columns = [label("session"), label("cache"), *figures("expiry", "context", "stake"), name(LISTED_HEADER)]
    return make_table(columns, rows, styles)


def left_out(count: int) -> list[str]:
    return [f"And {count - MOST_ROWS:,} less urgent, which `status --json` lists."] if count > MOST_ROWS else []


def clock_lines(glances: Sequence[Glance]) -> list[str]:
    return lines_of(clock_table(glances)) + left_out(len(glances))
