"""Figures and outside text, made fit for a person's screen."""

from __future__ import annotations

import time


def money(usd: float | None) -> str:
    if usd is None:
        return "no price"
    digits = f"{abs(usd):,.0f}" if abs(usd) >= 1000 else f"{abs(usd):.2f}"
    return f"-${digits}" if usd <= -0.005 else f"${digits}"


def tokens(count: float) -> str:
    for unit, size in (("B", 1e9), ("M", 1e6)):
        if count >= size * 0.9995:
            return f"{count / size:.1f}{unit}"
    return f"{count / 1000:.0f}k" if count >= 1000 else f"{count:.0f}"


def parse_count(text: str) -> float:
    """Reads a count as `tokens` writes it, or as people do: 150k, 1.5M, 150,000."""
    digits = text.strip().lower().replace("_", "")
    if all(len(group) == 3 for group in digits.split(",")[1:]):
        digits = digits.replace(",", "")
    scale = {"k": 1e3, "m": 1e6, "b": 1e9}.get(digits[-1:])
    return round(float(digits[:-1]) * scale, 3) if scale else float(digits)


def duration(seconds: float) -> str:
    if seconds < 57:
        return f"{max(seconds, 0):.0f} s"
    minutes = round(seconds / 60)
    if minutes < 60:
        return f"{minutes} min"
    if minutes < 600 and minutes % 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes / 60:.0f} h" if minutes < 2880 else f"{minutes / 1440:.0f} days"


def share(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def local_time(moment: float, layout: str = "%H:%M") -> str:
    return time.strftime(layout, time.localtime(moment))


def utc_time(moment: float | None) -> str | None:
    if not moment:
        return None
    seconds, millis = divmod(round(moment * 1000), 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{millis:03}Z"


def plain(text: str, limit: int | None = None) -> str:
    """One line with nothing in it that a terminal would act on."""
    if not text.isprintable():
        text = "".join(character if character.isprintable() else " " for character in text)
    return text if limit is None or len(text) <= limit else text[: limit - 1] + "…"


def named(names: tuple[str, ...]) -> str:
    return plain(", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else ""))


def folder_name(path: str) -> str:
    """The last part of a path written on any system."""
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]
