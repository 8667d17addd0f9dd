"""The cost study's own break rule and buckets, for comparing with its tables."""

from __future__ import annotations

from cachehooks.cache.misses import Explanation, Miss, is_loss
from cachehooks.ledger.load import Ledger
from cachehooks.text import duration, tokens
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import Call

BREAK_SHARE, BREAK_TOKENS, TTL_GAP_SECONDS = 0.2, 20_000, 3600


def apply_study_rule(ledger: Ledger) -> None:
    """Replaces each transcript's misses with the study's breaks, whose size is the whole write."""
    for transcript in ledger.transcripts:
        transcript.misses = {
            call.id: Miss(call.id, call.write, _explanation(previous, call))
            for previous, call in transcript.pairs()
            if call.write > BREAK_TOKENS and call.write > BREAK_SHARE * previous.context
        }
        transcript.forget_digest()


def _explanation(previous: Call, call: Call) -> Explanation:
    cause, evidence = _bucket(previous, call)
    return Explanation(cause, "study", evidence)


def _bucket(previous: Call, call: Call) -> tuple[str, str]:
    if call.at - previous.at > TTL_GAP_SECONDS:
        return "ttl_expiry", f"{duration(call.at - previous.at)} since the last call"
    if call.model != previous.model:
        return "model_switch", f"model changed from {previous.model} to {call.model}"
    if call.marks & (marks.SYNTHETIC | marks.RESUMED):
        return "resume", "a resume or synthetic marker lies between the calls"
    if call.context < previous.context:
        return "prune", f"the context shrank by {tokens(previous.context - call.context)} tokens"
    if call.marks & marks.SKILL and not is_loss(previous.cached - call.read, previous.cached):
        return "skill_load", "a skill was loaded and the read is intact"
    return "unknown", "none of the study's buckets applies"
