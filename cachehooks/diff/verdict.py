"""Judges two sides by the best evidence there is: the requests, then the call's usage, then the inputs."""

from __future__ import annotations

import contextlib
from typing import NamedTuple

from cachehooks.cache.misses import expired, lost_tokens
from cachehooks.cache.prefix import Change, characters_before
from cachehooks.cache.remedies import CAUSES
from cachehooks.diff.session import Sides
from cachehooks.evidence import explain, request_changes
from cachehooks.fingerprint.effects import changed_inputs, observe_client
from cachehooks.pricing.models import canonical_model
from cachehooks.system.versions import supports
from cachehooks.text import duration, tokens
from cachehooks.transcript import calls as marks
from cachehooks.transcript.lineage import Lineage
from cachehooks.transcript.requests import RowsUnusable
from cachehooks.transcript.sizes import bytes_per_token


class Judgement(NamedTuple):
    subject: str
    verdict: str
    basis: str
    changes: list[Change]
    notes: list[str]
    cause: str | None = None  # set if the second call really missed
    lost_tokens: int | None = None
    tokens_behind: int | None = None
    fix: str | None = None


def _inputs(sides: Sides) -> list[Change]:
    """The changed inputs; where both calls are known, their model and version outrank the fingerprints."""
    (_, old, before), (_, new, after) = sides.before, sides.after
    changes = []
    if before and after:
        client = observe_client(before, sides.earlier_calls, sides.before.transcript)
        changes = [item.change for item in changed_inputs(before, after, client)]
    if old and new:
        changes = [change for change in changes if change.layer != "model"]
        if old.version and new.version and old.version != new.version and not (before and after):
            changes.insert(0, Change("tools", "client version", f"changed from {old.version} to {new.version}"))
        if canonical_model(old.model) != canonical_model(new.model):
            changes.insert(0, Change("model", "model", f"changed from {old.model} to {new.model}"))
    return changes


def _with_inputs(sent: list[Change], inputs: list[Change]) -> list[Change]:
    """Ties each changed block to the inputs that explain it; the other inputs are shown to be harmless."""
    broken = {change.layer for change in sent if change.breaks_cache}
    inputs = [item._replace(breaks_cache=item.breaks_cache and item.layer in broken) for item in inputs]
    tied = []
    for change in sent:
        culprits = [item.name for item in inputs if item.breaks_cache and item.layer == change.layer]
        if culprits and change.name.startswith(("system block", "message ")):
            change = change._replace(name=", ".join(culprits), what=f"changed ({change.name})")
        tied.append(change)
    named = {change.name for change in tied}
    return tied + [item for item in inputs if item.name not in named]


def judge(sides: Sides) -> Judgement:
    old, new = sides.before.call, sides.after.call
    before, after = Lineage(sides.before.transcript), Lineage(sides.after.transcript)
    sent = None
    if old and new and old.request and new.request:
        sent = request_changes(old, new, before.requests(old), after.requests(new))
    changes = _inputs(sides) if sent is None else _with_inputs(sent, _inputs(sides))
    result = Judgement(sides.subject, "stable", "inputs" if sent is None else "requests", changes, [])
    if sent is None and (gap := _missing_inputs(sides)):
        result = result._replace(verdict="unknown", notes=[gap])
    if old and new and sides.consecutive:
        if lost := lost_tokens(old, new):
            result = result._replace(cause=explain(old, new, after)[0], lost_tokens=lost)
        result = _weigh_usage(result, sides)
    elif sent is None:
        result.notes.append("This is a forecast from the inputs; no pair of requests confirms it.")
    breaking = [change for change in result.changes if change.breaks_cache]
    if not breaking:
        return result
    behind = result.lost_tokens if result.cause not in (None, "ttl_expiry") else None
    if old and sent and behind is None:
        with contextlib.suppress(RowsUnusable):
            ahead = characters_before(breaking[0], before.requests(old).request(old.request))
            behind = max(0, old.cached - int(ahead / bytes_per_token(old.model)))
    return result._replace(verdict="broken", tokens_behind=behind, fix=_fix(breaking, sides))


def _missing_inputs(sides: Sides) -> str:
    before, after = sides.before.start, sides.after.start
    if not (before and after):
        return "There are no usable request rows, and no pair of fingerprints to compare."
    if before.unseen + after.unseen and not supports(before.version, "prompt replay"):
        return "git status was too slow to be fingerprinted."
    return ""


def _weigh_usage(result: Judgement, sides: Sides) -> Judgement:
    old, new = sides.before.call, sides.after.call
    assert old and new
    if new.marks & marks.COMPACTED:
        result.notes.append("A compaction lies between the two calls, so a rebuild is expected.")
    elif result.lost_tokens and expired(old, new):
        result.notes.append(
            f"The cache had expired anyway: {duration(new.started - old.started)} lay between the calls."
        )
    elif result.lost_tokens:
        result.notes.append(f"The call missed inside the TTL and lost {tokens(result.lost_tokens)} tokens.")
        if not any(change.breaks_cache for change in result.changes):
            return _unexplained_miss(result)
    elif old.cached and new.first_read >= old.cached:
        result.notes.append(f"The call read all {tokens(old.cached)} cached tokens.")
        if result.basis == "inputs":
            harmless = [change._replace(breaks_cache=False) for change in result.changes]
            return result._replace(verdict="stable", changes=harmless)
    return result


def _unexplained_miss(result: Judgement) -> Judgement:
    if result.cause == "params_changed" and result.basis == "requests":
        return result._replace(changes=[c._replace(breaks_cache=c.layer == "params") for c in result.changes])
    if result.basis == "inputs":
        result.notes.append("No input that a hook can see explains it.")
        return result._replace(verdict="broken", tokens_behind=result.lost_tokens)
    cause = CAUSES[result.cause or "unknown"]
    result.notes.append("The request repeated the cached prefix exactly.")
    return result._replace(verdict="unknown", fix=cause.remedy)


def _fix(breaking: list[Change], sides: Sides) -> str:
    first, start = breaking[0], sides.after.start
    if first.layer == "model":
        return CAUSES["model_switch"].remedy
    if any(change.name == "client version" for change in breaking):
        return CAUSES["client_upgrade"].remedy
    if start is None or first.layer == "params":
        return CAUSES[f"{first.layer}_changed"].remedy
    inputs = [change for change in breaking if not (change.before or change.after)]  # only blocks have text
    names = ", ".join(dict.fromkeys(change.name for change in (inputs or breaking)[:4]))
    fix = f"Before resuming, put back: {names}. Or run /compact before leaving."
    if first.layer != "tools" and start.version and not supports(start.version, "prompt replay"):
        fix += " Newer clients replay the recorded prompt, which makes this harmless."
    return fix
