"""The marks of a call that an export keeps, as words, so that the bits are free to change."""

from __future__ import annotations

from functools import cache

from cachehooks.transcript import calls as marks

DOUBLE_WRITE_FLAG = 1 << 62  # of the call's miss
FLAGS = {
    "first": marks.FIRST,
    "prompt": marks.PROMPT,
    "compacted": marks.COMPACTED,
    "trimmed": marks.TRIMMED,
    "resumed": marks.RESUMED,
    "synthetic": marks.SYNTHETIC,
    "skill": marks.SKILL,
    "fast": marks.FAST,
    "us_only": marks.US_ONLY,
    "unattended": marks.UNATTENDED,
    "unfinished": marks.UNFINISHED,
    "caching_off": marks.CACHING_OFF,
    "double_write": DOUBLE_WRITE_FLAG,
}


@cache
def words_of(bits: int) -> str:
    return " ".join(word for word, bit in FLAGS.items() if bits & bit)


@cache
def bits_of(words: str) -> int:
    return sum(FLAGS.get(word, 0) for word in set(words.split()))
