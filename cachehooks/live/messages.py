"""What the hooks say about the clock: the fact, the figure, the next step. `{interval}` is filled in when shown."""

from __future__ import annotations

from cachehooks.cache.stakes import Stakes
from cachehooks.live.choices import Option, all_options, plain_options
from cachehooks.live.situation import Situation
from cachehooks.policy.due import full_price, saving_per_call
from cachehooks.policy.pause import CLIENT_COMPACTS_BEFORE_EXPIRY
from cachehooks.system.versions import supports
from cachehooks.text import local_time, money, named, tokens

LOSSES = "drops Claude's earlier thinking, and after a resume /rewind restores no code from before it"
CHEAPEST = " (cheapest)"
WELCOME = (
    "cachehooks is on, and speaks only when money is at stake. Try /cachehooks:status, /cachehooks:whatif for what "
    "you could save, and /cachehooks:setup for a status line."
)


def size(stakes: Stakes) -> str:
    return f"{tokens(stakes.context)} tokens"


def size_and_price(stakes: Stakes) -> str:
    return f"{size(stakes)}, {money(stakes.rewrite)}" if stakes.priced else size(stakes)


def heads_up(situation: Situation) -> str:
    stakes = situation.stakes
    if stakes.priced:
        compared = f"about {money(stakes.compaction(warm=True))} in all; a rewrite later costs {money(stakes.rewrite)}"
    else:
        compared = f"it leaves about {tokens(stakes.after_compaction)} to rewrite; without it, all of them"
    until = local_time(situation.clock.expires_at or 0)
    return f"Cache warm until {until} ({size(stakes)}). Away longer? /compact first: {compared}."


def overdue(situation: Situation) -> str:
    stakes, burden = situation.stakes, situation.burden
    if stakes.priced:
        saving = money(100 * saving_per_call(stakes, burden))
        gain = f"costs about {money(full_price(stakes, burden))} in all, and saves {saving} per further 100 calls"
    else:
        gain = f"spares {tokens(100 * (stakes.context - burden.floor))} tokens per further 100 calls"
    return f"Each call re-reads {size(stakes)}. /compact {gain}. /cachehooks:apply does it for you."


def _client_compacts(situation: Situation) -> bool:
    """After a ping, the minute at which it would have done so is past."""
    return situation.client.will_compact(situation.stakes) and not situation.clock.pings


def suggests_compact(situation: Situation) -> bool:
    return situation.stakes.compaction_pays and not situation.clock.awaits_tool and not _client_compacts(situation)


def alert(situation: Situation) -> str:
    stakes, clock = situation.stakes, situation.clock
    if clock.awaits_tool:
        step = "The turn is waiting on a tool or on your approval."
    elif _client_compacts(situation):
        at = local_time((clock.expires_at or 0) - CLIENT_COMPACTS_BEFORE_EXPIRY)
        step = f"Claude Code should compact it by itself at {at}; any message keeps it whole."
    else:
        step = f"Any message keeps it{'; /compact shrinks it' if suggests_compact(situation) else ''}."
    return f"Cache expires in {{interval}} ({size_and_price(stakes)}). {step}"


def why_cold(situation: Situation, expired: bool) -> str:
    clock = situation.clock
    if expired:
        return "Cache expired {interval} ago"
    subject = "This resume" if situation.is_resuming else "The next request"
    return f"{subject} {'will' if clock.will_miss else 'may'} miss the cache: {named(clock.breakers)} changed"


def _cold_options(stakes: Stakes, options: list[Option], send: str) -> str:
    sentences = []
    for option in options:
        usd, mark = money(option.usd), CHEAPEST * option.is_cheapest
        what, price, unpriced = {
            "send": (send, f": {usd}", " and rewrites it all"),
            "trim": (f"/cachehooks:trim first leaves {tokens(option.context)}", f": about {usd}", ""),
            "compact": ("/compact now still pays one pass", f": about {usd} in all", ""),
        }[option.kind]
        sentences.append(f"{what}{price + mark if stakes.priced else unpriced}.")
    return f"{' '.join(sentences)} /clear drops the history."


def cold_fact(situation: Situation, expired: bool) -> str:
    how = "Restore that and resume again" if situation.is_resuming else "Change that back"
    restore = f" {how} by {local_time(situation.clock.expires_at or 0)} to keep it."
    return f"{why_cold(situation, expired)} ({size(situation.stakes)}).{'' if expired else restore}"


def hold(situation: Situation, expired: bool) -> str:
    # Older clients do not put a held prompt back in the input box.
    send = (
        "Enter again sends" if supports(situation.client.version or "9", "prompt restore") else "Up, then Enter sends"
    )
    return f"{cold_fact(situation, expired)}\n{_cold_options(situation.stakes, plain_options(situation.stakes), send)}"


def cold_line(situation: Situation, expired: bool) -> str:
    stakes = situation.stakes
    price = f" ({money(stakes.rewrite)})" if stakes.priced else ""
    advice = " Next time, /compact before the break." if expired and stakes.compaction_pays else ""
    return f"{why_cold(situation, expired)}. This prompt rewrites {size(stakes)}{price}.{advice}"


def resume_notice(situation: Situation) -> str:
    stakes, expired = situation.stakes, situation.has_expired
    if situation.clock.state_by_time(situation.now) == "unknown":
        return f"Cache state unknown: {situation.why_unknown} ({size_and_price(stakes)})."
    if (action := situation.next_action) and action.clears and action.at <= situation.now:
        return f"{why_cold(situation, expired)} ({size_and_price(stakes)}). Old tool results are trimmed first."
    if expired or situation.clock.breakers:
        options = _cold_options(stakes, all_options(situation), "The next prompt sends it")
        return f"{cold_fact(situation, expired)} {options}"
    until = local_time(situation.clock.expires_at or 0)
    but = f" But {situation.clock.doubt}." if situation.clock.doubt else ""
    return f"Cache warm until {until} ({size(stakes)}), and no input that breaks it is known to have changed.{but}"


def likely_expired(context: float, usd: float) -> str:
    return (
        f"Cache likely expired ({tokens(context)} tokens). The next prompt sends it: about {money(usd)}. "
        "/compact now still pays one pass. /clear drops the history."
    )


def compaction_outcome(before: Stakes, warm: bool, left: int) -> str:
    how = "while the cache was warm" if warm else "on a cold cache, which paid one full pass"
    shrunk = f"Compacted {how}: {size(before)} down to about {tokens(left)}"
    if not before.priced:
        return f"{shrunk}."
    rewrite = before._replace(context=left).rewrite
    other = f"a rewrite would have cost {money(before.rewrite)}"
    if not warm:
        other = f"while warm it would have cost {money(before.summary(warm=True) + rewrite)}"
    return f"{shrunk}, for about {money(before.summary(warm) + rewrite)} in all; {other}."
