"""The timer and the replay take the same actions at the same times, whichever policies are on."""

import random
from collections import Counter
from itertools import combinations

import pytest

from cachehooks.policy.switches import SWITCHES
from cachehooks.settings.load import load
from cachehooks.whatif.policies import Parameters
from cachehooks.whatif.replay import Replay
from cachehooks.whatif.steps import scripts
from tests.support.in_process import Bridge, be_the_client
from tests.support.sessions import BOOK, ledger_of

SEEDS = range(4)
ACTION_SETS = [frozenset(names) for size in (0, 1, 2, len(SWITCHES)) for names in combinations(SWITCHES, size)]
TTLS = (frozenset(), frozenset({"ttl_5m"}), frozenset({"ttl_1h"}))
PREFIX, SUMMARISED, PLACEHOLDER = 30_000, 24_000, 90
PAUSES = [5, 5, 100, 270, 330, 500, 3100, 3650, 5000, 8000, 9500, 30_000]
LIMITS = {
    "compact_when_due": "pause_factor = 0.3\nmid_turn_factor = 0.45\nwords_tokens = 0",
    "bounded_history": "high_tokens = 150_000\nlow_tokens = 90_000\nkeep_results = 2\nhorizon_calls = 40",
    "compact_before_expiry": "min_tokens = 140_000\non_5m = true",
    "keep_warm": "max_minutes = 60",
    "warn": "min_usd = 0.3",
    "trim": "keep_tokens = 30_000",
}


def config(policies):
    switches = {s.table: f"{s.key} = {str(s.on).lower() if s.on is True else repr(s.on)}" for s in SWITCHES.values()}
    on = {SWITCHES[name].table for name in policies if name in SWITCHES}
    return "".join(f"[{table}]\n{text}\n{switches[table] if table in on else ''}\n" for table, text in LIMITS.items())


class Day:
    """Plays a seeded day as the client and the API would, with books of its own on the context and the cache."""

    def __init__(self, home, seed, ttl, is_live):
        self.chance, self.session = random.Random(seed), home.new_session(ttl=ttl)
        self.session.now = 1.7e9
        self.bridge = Bridge(self.session) if is_live else None
        self.context, self.warm_until, self.results, self.actions = PREFIX, 0, {}, []
        self.lifetime = 300 if ttl == "5m" else 3600
        self.turn(0)
        self.prefix = self.context
        for _ in range(7):
            self.pause()
            self.turn(self.chance.choice([0, 1, 3, 6]))
        self.wait(self.chance.choice(PAUSES))

    def hook(self, name, **fields):
        return self.bridge.ask(name, **fields) if self.bridge else {}

    def call(self, added, tool=""):
        read = self.session.cached if self.session.now < self.warm_until else 0
        self.context += added
        self.session.call(self.context - read, read, output=0, tool=tool, usage={"input_tokens": 0})
        self.warm_until = self.session.now + self.lifetime

    def turn(self, tools):
        while "decision" in self.hook("UserPromptSubmit", prompt="Go on."):
            pass
        self.session.prompt()
        self.watch = self.bridge and self.bridge.outlook()["watch"]
        self.call(self.chance.randrange(10, 5000), "Read" if tools else "")
        for left in reversed(range(tools)):
            self.wait(self.chance.choice([1, 1, 1, 1, 280, 4000]))
            size, is_protected = self.chance.randrange(3000, 30_000), self.chance.random() < 0.2
            self.session.tool_result("x" * (2 * size + 1), sourceId=len(self.session.rows))
            self.results[self.session.last_row] = size
            if is_protected:
                self.session.row("system", subtype="never_seen_before")
            self.tools_have_answered()
            self.call(size, "Read" if left else "")
        self.hook("Stop")

    def tools_have_answered(self):
        """As hooks/register.js does."""
        if not self.watch:
            return
        self.watch["calls"] -= 1
        if self.watch["calls"] <= 0 or self.context >= self.watch["context"]:
            reply = self.bridge.ask("BridgeTurn", agent="", last_tool=self.session.last_tool_use)
            self.watch = reply["watch"]
            if lower := reply.get("lower"):
                self.actions.append((lower["order"]["policy"], True, self.session.now, self.carry_out(lower)))

    def pause(self):
        self.wait(self.chance.choice(PAUSES))
        event = self.chance.random()
        if event < 0.25:
            self.hook("SessionEnd")
            self.session.row("cost-state", startTime=0, totalDuration=self.session.now * 1000)
            self.session.wait(self.chance.choice(PAUSES))
            self.session.row("attachment", attachment={"type": "hook_success", "hookName": "SessionStart:resume"})
            self.hook("SessionStart", source="resume")
            self.wait(self.chance.choice(PAUSES))
        elif event < 0.32:
            self.summarise()

    def wait(self, seconds):
        end = self.session.now + seconds
        while self.bridge and (action := self.bridge.outlook()["action"]) and action["at"] <= end:
            if action["at"] - 1 > self.session.now:
                self.session.now = action["at"] - 1
                assert not self.bridge.timer_wants_an_action()
            self.session.now = max(self.session.now, action["at"])
            assert self.bridge.timer_wants_an_action()
            (effect,) = [effect for effect in self.bridge.tick() if "order" in effect]
            self.actions.append((effect["order"]["policy"], False, self.session.now, self.carry_out(effect)))
        self.session.now = end

    def carry_out(self, effect):
        """Returns the sizes of the results that were cleared."""
        if "ping" in effect:
            assert self.session.now < self.warm_until
            self.warm_until = self.session.now + self.lifetime
            self.bridge.spent(effect, cache_read_input_tokens=self.context)
            return []
        reply = self.bridge.compact(effect)
        self.watch = reply["watch"]
        if reply.get("summarise"):
            assert effect["order"]["mid_turn"] or self.session.now < self.warm_until
            self.bridge.spent(effect, cache_read_input_tokens=self.context)
            self.summarise()
            return []
        sizes = [self.results[row] for row in reply["replace"]]
        self.context -= sum(sizes) - PLACEHOLDER * len(sizes)
        self.write_again(reply["replace"], reply["remove"])
        return sizes

    def summarise(self):
        self.context = min(self.context, self.prefix + SUMMARISED)
        self.session.compact().prompt("The summary.", isCompactSummary=True).prompt("<command-name>/compact")
        self.hook("SessionStart", source="compact")

    def write_again(self, replacements, removed):
        """A trim appends the history again, with the counts zeroed."""
        rows = self.session.rows
        start = max((n + 1 for n, row in enumerate(rows) if row.get("subtype") == "compact_boundary"), default=0)
        history = [row for row in rows[start:] if row["uuid"] not in removed]
        self.session.compact()
        for row in history:
            kept = {key: row[key] for key in ("message", "subtype", "isCompactSummary") if key in row}
            if row["type"] == "assistant":
                kept["message"] = {**row["message"], "usage": {"input_tokens": 0, "output_tokens": 0}}
            if row["uuid"] in replacements:
                (cleared,) = replacements[row["uuid"]]["toolResults"]
                block = {"type": "tool_result", "tool_use_id": cleared["tool_use_id"], "content": cleared["text"]}
                kept["message"] = {"content": [block]}
            if row["type"] in ("user", "assistant", "system"):
                self.session.row(row["type"], copyOf=row["uuid"], **kept)
                self.results[self.session.last_row] = self.results.get(row["uuid"])
        self.hook("SessionStart", source="compact")


@pytest.mark.parametrize("policies", ACTION_SETS, ids=lambda names: "+".join(sorted(names)) or "none")
def test_the_same_actions_at_the_same_times(home, monkeypatch, policies):
    be_the_client(monkeypatch, home)
    home.settings(config(policies))
    assert not load().problems
    seen = Counter()
    for seed in SEEDS:
        home.write(home.config / "settings.json", {"idleCompaction": seed % 3 == 0})
        recorded = Day(home, seed, ["1h", "5m"][seed % 2], is_live=False).session
        parameters = Parameters(load().settings, recorded.now)
        (script,) = scripts(ledger_of(recorded).transcripts, BOOK, parameters)
        for forced in TTLS:
            live = Day(home, seed, next(iter(forced), recorded.ttl).removeprefix("ttl_"), is_live=True)
            # Live, a result that a trim in mid-turn met before any call had sent it keeps its estimated size.
            replayed = [
                (
                    action.policy,
                    mid_turn,
                    action.at,
                    pytest.approx([i.tokens for i in action.clears if i.tool], rel=0.02),
                )
                for action, _, mid_turn in Replay(script, policies | forced, parameters).taken
            ]
            assert live.actions == replayed, (seed, forced)
            seen.update((policy, mid_turn) for policy, mid_turn, *_ in replayed)
    if len(policies) == 1:
        (name,) = policies
        assert set(seen) == {(name, False), (name, name in ("compact_when_due", "bounded_history"))}
