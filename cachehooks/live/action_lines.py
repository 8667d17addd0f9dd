"""The one line that each of our own pings and compactions leaves, and the choice for an absence."""

from __future__ import annotations

from collections.abc import Mapping

from cachehooks.cache.stakes import Stakes
from cachehooks.live.messages import LOSSES, size
from cachehooks.policy.absence import Plan
from cachehooks.policy.burden import no_burden
from cachehooks.policy.due import saving_per_call
from cachehooks.text import counted, local_time, money, tokens


def pinged(stakes: Stakes, at: float) -> str:
    price = f", {money(stakes.ping)}" if stakes.priced else ""
    return f"Kept the cache warm until {local_time(at + stakes.ttl)} ({size(stakes)} read{price})."


def compacted(before: Stakes, policy: str, where: str, usage: Mapping[str, int]) -> str:
    left = before._replace(context=before.after_compaction)
    line = f"Compacted {where or 'while the cache was warm'} ({policy}): {size(before)} down to about "
    if not before.priced:
        return f"{line}{tokens(left.context)}."
    fresh, write, read = (usage.get(f"{kind}input_tokens", 0) for kind in ("", "cache_creation_", "cache_read_"))
    paid = before.rates.cost(fresh, write, 0, read, usage.get("output_tokens", 0)) + left.rewrite
    gain = f"a rewrite would have cost {money(before.rewrite)}"
    if policy == "compact_when_due":
        gain = f"that saves {money(100 * saving_per_call(before, no_burden(before.prefix)))} per 100 calls"
    return f"{line}{tokens(left.context)}, for about {money(paid)}; {gain}."


def away(plans: list[Plan], stakes: Stakes, back_at: float, now: float, acts: bool) -> str:
    until = f"Away until {local_time(back_at, '%H:%M' if back_at - now < 86_400 else '%a %H:%M')}"
    if len(plans) == 1 and plans[0].usd < stakes.rewrite:
        return f"{until}: doing nothing, as the cache stays warm for that long."
    names = {"nothing": "doing nothing", "ping": "keeping it warm", "compact": "compacting now"}
    best, *others = plans
    chosen = names[best.kind] + (f" with {counted(best.pings, 'ping')}" if best.pings else "")
    if best.kind == "compact" and not acts:
        chosen = "type /compact now"
    price = ""
    if stakes.priced:
        against = ", ".join(f"{names[plan.kind]} {money(plan.usd)}" for plan in others)
        price = f", about {money(best.usd)} in all" + (f" ({against})" if others else "")
    return f"{until}: {chosen}{price}." + (f" That {LOSSES}." if best.kind == "compact" else "")
