"""Shortens a long answer in the middle, since its advice is at the end and that is what stays on the screen."""

from __future__ import annotations

from itertools import accumulate

SCREEN_LINES = 40  # the client does not say how tall the terminal is
FEWEST_OPENING_LINES = 8
ADVICE_HEADINGS = ("What to do", "Most worth changing", "Recommendation")
MOST_CHARACTERS = 9_000  # the client moves longer output of a hook to a file


def fit_screen(text: str) -> str:
    lines = text.strip("\n").splitlines()
    if len(lines) <= SCREEN_LINES:
        return text
    headings = (number for number, line in enumerate(lines) if line.startswith(ADVICE_HEADINGS))
    advice = next(headings, len(lines) - SCREEN_LINES // 2)
    room = max(FEWEST_OPENING_LINES, SCREEN_LINES - 3 - (len(lines) - advice))
    if advice <= room + 3:
        return text
    # Rather at the end of a table or paragraph, if that keeps most of the room.
    end = max((n for n in range(room * 2 // 3, room + 1) if not lines[n]), default=room)
    return "\n".join([*lines[:end], "", f"… {advice - end} more lines; --full shows all.", "", *lines[advice:]])


def fit_hook_output(text: str) -> str:
    if len(text) <= MOST_CHARACTERS:
        return text
    lines = text.splitlines()
    head, tail = (
        sum(size <= MOST_CHARACTERS // 2 for size in accumulate(len(line) + 1 for line in side))
        for side in (lines, reversed(lines))
    )
    note = f"… {len(lines) - head - tail} lines are left out: this client shows no more. A filter shortens the answer."
    return "\n".join([*lines[:head], note, *lines[len(lines) - tail :]])
