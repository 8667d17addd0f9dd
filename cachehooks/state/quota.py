"""The subscription's usage windows, as the client last reported them. The status line calls this: no libraries."""

from __future__ import annotations

from cachehooks.system import files
from cachehooks.system.paths import state_path

# our name: (the client's name, length in seconds)
WINDOWS = {"5h": ("five_hour", 5 * 3600), "7d": ("seven_day", 7 * 86_400)}
SAME_RESET_SECONDS = 120


class Reading:
    def __init__(self, used_percent: float, resets_at: float, seen_at: float) -> None:
        self.used_percent, self.resets_at, self.seen_at = used_percent, resets_at, seen_at

    def is_later_than(self, other: Reading) -> bool:
        """An idle session repeats its last figures, so the time of a report does not tell. Use only grows."""
        if abs(self.resets_at - other.resets_at) > SAME_RESET_SECONDS:
            return self.resets_at > other.resets_at
        return self.used_percent > other.used_percent


def _path(window: str) -> str:
    return state_path("quota", f"{window}.json")


def _reading(window: str, used: object, resets_at: object, seen_at: object, now: float) -> Reading | None:
    """None unless its window is running now."""
    if isinstance(used, (int, float)) and isinstance(resets_at, (int, float)) and isinstance(seen_at, (int, float)):
        if 0 <= used < 10_000 and 0 < resets_at - now <= WINDOWS[window][1] + SAME_RESET_SECONDS:
            return Reading(used, resets_at, seen_at)
    return None


def current_reading(window: str, now: float) -> Reading | None:
    stored = files.read_object(_path(window))
    return _reading(window, stored.get("used_percent"), stored.get("resets_at"), stored.get("seen_at"), now)


def note_reading(window: str, used: object, resets_at: object, now: float) -> None:
    """Takes the client's values as they came. Where nothing can be written, reports go by the clock."""
    if reading := _reading(window, used, resets_at, now, now):
        known = current_reading(window, now)
        if known is None or reading.is_later_than(known):
            try:
                files.write_object(_path(window), vars(reading))
            except OSError:
                return
