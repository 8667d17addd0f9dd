"""Judges two sides by the best evidence there is: the requests, then the call's usage, then the inputs."""

from __future__ import annotations

import contextlib
from typing import NamedTuple

from cachehooks.cache.causes import effort_change
from cachehooks.cache.misses import Explanation, expired, is_rebuild, lost_tokens
from cachehooks.cache.prefix import Change, characters_before
from cachehooks.cache.remedies import CASES, remedy_for
from cachehooks.diff.session import Sides
from cachehooks.evidence import explain, request_changes
from cachehooks.fingerprint import denials
from cachehooks.fingerprint.effects import changed_inputs, observe_client
from cachehooks.pricing.models import canonical_model
from cachehooks.system.versions import supports
from cachehooks.text import duration, tokens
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
        elif not new.request and (effort := effort_change(old, new)):
            changes = [Change("params", "effort", effort), *(change for change in changes if change.name != "effort")]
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
        why = None
        if lost := lost_tokens(old, new):
            why = explain(old, new, after)
            result = result._replace(cause=why.cause, lost_tokens=lost)
        result = _weigh_usage(result, sides, why)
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


def _weigh_usage(result: Judgement, sides: Sides, why: Explanation | None) -> Judgement:
    old, new = sides.before.call, sides.after.call
    assert old and new
    if is_rebuild(old, new):
        result.notes.append("A compaction lies between the two calls, so a rebuild is expected.")
    elif result.lost_tokens and expired(old, new):
        result.notes.append(
            f"The cache had expired anyway: {duration(new.started - old.started)} lay between the calls."
        )
    elif why and result.lost_tokens:
        result.notes.append(f"The call missed inside the TTL and lost {tokens(result.lost_tokens)} tokens.")
        if not any(change.breaks_cache for change in result.changes):
            return _unexplained_miss(result, why, new.version)
    elif old.cached and new.first_read >= old.cached:
        result.notes.append(f"The call read all {tokens(old.cached)} cached tokens.")
        if result.basis == "inputs":
            harmless = [change._replace(breaks_cache=False) for change in result.changes]
            return result._replace(verdict="stable", changes=harmless)
    return result


def _unexplained_miss(result: Judgement, why: Explanation, version: str) -> Judgement:
    """No change that was found breaks the cache, and yet the call missed."""
    if why.cause == "params_changed" and any(change.layer == "params" for change in result.changes):
        return result._replace(changes=[c._replace(breaks_cache=c.layer == "params") for c in result.changes])
    result = result._replace(fix=remedy_for(why, version))
    if why.cause in ("resume", "unknown"):
        result.notes.append("No input that a hook can see explains it.")
        return result._replace(verdict="broken", tokens_behind=result.lost_tokens, fix=None)
    result.notes.append(f"{why.evidence[:1].upper()}{why.evidence[1:]}.")
    if why.cause in ("server", "lookback_overflow") and result.basis == "requests":
        return result._replace(verdict="unknown")
    return result._replace(verdict="broken", tokens_behind=result.lost_tokens)


def _undoing(change: Change) -> str:
    if change.name.startswith(denials.PREFIX):
        tool = change.name.removeprefix(denials.PREFIX)
        return f"remove the denial of {tool}" if change.what == "was added" else f"deny {tool} again"
    verb = {"was added": "remove", "was removed": "put back"}.get(change.what, "undo the change to")
    return f"{verb} {change.name}"


def _fix(breaking: list[Change], sides: Sides) -> str:
    first, start, old = breaking[0], sides.after.start, sides.before.call
    if first.layer == "model" and start and old:
        return CASES["resume_model"].remedy.replace("{name}", old.model)
    if first.layer == "model":
        return CASES["model_command"].remedy
    if any(change.name == "client version" for change in breaking):
        return CASES["upgrade"].remedy
    if start is None:
        return f"Make that change ({first.name}) at a session's start, or right after /compact."
    inputs = [change for change in breaking if not (change.before or change.after)]  # only blocks have text
    steps = "; ".join(dict.fromkeys(map(_undoing, (inputs or breaking)[:4])))
    fix = f"Before resuming, {steps}. Or run /compact before leaving."
    if first.layer in ("system", "messages") and start.version and not supports(start.version, "prompt replay"):
        fix += " Newer clients replay the recorded prompt, which makes this harmless."
    return fix
