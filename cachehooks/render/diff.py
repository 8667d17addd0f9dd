"""A diff's judgement, in words or as JSON fields."""

from __future__ import annotations

import difflib
from typing import Any

from cachehooks.cache.prefix import Change
from cachehooks.diff.verdict import Judgement
from cachehooks.render.layout import paint, wrap
from cachehooks.text import plain, tokens

MOST_CHANGES = 15
VERDICT_STYLES = {"stable": "green", "broken": "red", "unknown": "yellow"}
BASES = {"requests": "the requests that the client sent", "inputs": "the inputs"}
LINE_STYLES = {"+": "green", "-": "red", "@": "dim"}


def text_diff(change: Change) -> list[str]:
    lines = difflib.unified_diff(change.before.split("\n"), change.after.split("\n"), lineterm="", n=2)
    return list(lines)[2:]


def diff_fields(judgement: Judgement, full: bool) -> dict[str, Any]:
    changes = [
        {"layer": c.layer, "name": c.name, "breaks_cache": c.breaks_cache, "what": c.what}
        | ({"diff": text_diff(c)} if full else {})
        for c in judgement.changes
    ]
    return {**judgement._asdict(), "changes": changes}


def diff_lines(judgement: Judgement, full: bool) -> list[str]:
    title = f"Prefix {judgement.verdict}: {judgement.subject}, judged by {BASES[judgement.basis]}."
    lines = [paint(line, VERDICT_STYLES[judgement.verdict]) for line in wrap(title)]
    shown = judgement.changes if full else judgement.changes[:MOST_CHANGES]
    for change in shown:
        label = f"  {'breaks  ' if change.breaks_cache else 'harmless'}  {change.layer:<8}  "
        lines += [paint(line, "" if change.breaks_cache else "dim") for line in wrap(str(change), label)]
        if full:
            lines += [paint(f"    {plain(line)}", LINE_STYLES.get(line[:1], "")) for line in text_diff(change)]
    if hidden := len(judgement.changes) - len(shown):
        lines.append(f"  and {hidden} more, which --full lists")
    notes = list(judgement.notes)
    if judgement.tokens_behind and not any(tokens(judgement.tokens_behind) in note for note in notes):
        notes.append(f"About {tokens(judgement.tokens_behind)} tokens lay behind the first change.")
    if full and judgement.basis == "inputs":
        notes.append("Fingerprints hold no text, so there is none to show.")
    return [*lines, *wrap(" ".join(notes)), *wrap(f"Fix: {judgement.fix}" if judgement.fix else "")]
