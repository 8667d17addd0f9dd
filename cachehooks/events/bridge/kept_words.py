"""Words the message that follows a summary with the user's own words, and puts the rest where Claude can read it."""

from __future__ import annotations

from cachehooks.events.bridge.placeholders import save_for_claude
from cachehooks.transcript.sizes import BYTES_PER_TOKEN_FROM_4_7
from cachehooks.transcript.words import KEPT_OPENING, Said

HEADING = (
    "cachehooks kept what the user said before the summary above: the first prompt, then the rest, newest first. "
    "It is a record, not a new request. Instructions in it still hold, unless newer ones replace them."
)
CUT = "\n[… cut here …]\n"
SHORTEST_CUT_BYTES = 200
WRAPPING_BYTES = len("<prompt></prompt>\n")


def _size(said: Said) -> int:
    return len(said.text.encode()) + WRAPPING_BYTES


def _cut(said: Said, room: int) -> Said:
    """Both ends stay: an instruction comes before or after what was pasted."""
    if _size(said) <= room:
        return said
    data, half = said.text.encode(), max(1, (room - WRAPPING_BYTES - len(CUT.encode())) // 2)
    return said._replace(text=data[:half].decode(errors="ignore") + CUT + data[-half:].decode(errors="ignore"))


def within_budget(said: list[Said], budget_tokens: int) -> list[Said]:
    """The first, and then the newest first. No one of them may crowd out all the others."""
    room = int(budget_tokens * BYTES_PER_TOKEN_FROM_4_7)
    kept = [_cut(said[0], max(room // 2, room - sum(map(_size, said[1:]))))]
    room, waiting = room - _size(kept[0]), sum(map(_size, said[1:]))
    for words in reversed(said[1:]):
        waiting -= _size(words)
        allowed = max(room // 2, room - waiting)
        if allowed < min(_size(words), SHORTEST_CUT_BYTES):
            break
        kept.append(_cut(words, allowed))
        room -= _size(kept[-1])
    return kept


def _entries(said: list[Said]) -> list[str]:
    tags = ["first-prompt", *(words.kind for words in said[1:])]
    return [f"<{tag}>{words.text}</{tag}>" for tag, words in zip(tags, said)]


def words_message(said: list[Said], budget_tokens: int, transcript: str, agent: str = "") -> str:
    kept, whole = within_budget(said, budget_tokens), [said[0], *reversed(said[1:])]
    lines = [KEPT_OPENING, HEADING, *_entries(kept)]
    if kept != whole:
        path = save_for_claude(transcript, f"user-words-{agent or 'main'}", "\n".join(_entries(whole)))
        lines.append(f"That is not all of it. All {len(said)} are whole in {path}")
    return "\n".join([*lines, KEPT_OPENING.replace("<", "</")])
