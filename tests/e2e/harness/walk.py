"""A seeded user at the real client. What cachehooks says before each prompt is set against the mock's bill."""

import itertools
import json
import random
import time
from dataclasses import dataclass
from datetime import datetime

from tests.e2e.harness.mock_api import Reply, is_summary_request
from tests.e2e.harness.prefix_cache import TTL_SECONDS, prefix_blocks
from tests.e2e.harness.sandbox import NEW, OLD

INPUT_USD = {"claude-opus-5-6": 4, "claude-opus-5": 5, "claude-sonnet-4-6": 3}
WRITE_FACTOR = {"5m": 1.25, "1h": 2}
UPGRADES = {OLD: NEW, "2.1.357": NEW}
LARGEST_PREFIX, SMALL, LARGE = 80_000, 200_000, 330_000
NEAR_THE_DEADLINE_SECONDS = 8


@dataclass
class Prompt:
    after: list  # what the user did since the last one
    said: dict
    held: bool
    size: int  # of the request, less the prompt itself
    read: int
    rewrite_usd: float
    parting: str  # where the request left the one before

    @property
    def was_rewritten(self):
        return self.read <= LARGEST_PREFIX < self.size

    @property
    def faults(self):
        state, size, usd = (self.said[name] for name in ("state", "context_tokens", "rewrite_usd"))
        checks = {
            "false hold": self.held and not self.was_rewritten,
            "wrong warm": state in ("warm", "expiring") and self.read < 0.9 * self.size,
            "wrong cold": state == "cold" and self.read > LARGEST_PREFIX,
            "size": state != "unknown" and abs(size / self.size - 1) > 0.1,
            "price": state != "unknown" and abs(usd / self.rewrite_usd - 1) > 0.1,
        }
        return [name for name, failed in checks.items() if failed]


def first_difference(before, after):
    for (layer, old, *_), (_, new, *_) in zip(prefix_blocks(before), prefix_blocks(after)):
        if old != new:
            at = next((n for n, (a, b) in enumerate(zip(old, new)) if a != b), 0)
            return f"{layer} {old[:30]}: {old[at : at + 50]} | {new[at : at + 50]}"
    return ""


class Walk:
    def __init__(self, box, seed):
        self.box, self.chance, self.prompts, self.done = box, random.Random(seed), [], []
        self.ttl, self.size, self.turns = self.chance.choice(["5m", "1h"]), 0, 0
        box.env["CLAUDE_CODE_PROMPT_CACHE_TTL"] = self.ttl
        box.settings("[warn]\nmin_usd = 0.05\n[guard]\nmin_usd = 0.05\n")
        box.model = None
        box.client_settings(model=self.models[0], permissions={"allow": ["Read", "Agent"]})
        box.commit()
        self.terminal, self.last_request = box.open(), None
        self.numbers = itertools.count()  # an earlier hold can still be on the screen, so no prompt is repeated

    @property
    def models(self):
        return ["claude-opus-5[1m]" if self.box.version == OLD else "claude-opus-5-6", "claude-sonnet-4-6[1m]"]

    @property
    def session_id(self):
        return json.loads((self.box.config / f"sessions/{self.terminal.child.pid}.json").read_text())["sessionId"]

    def run(self, count):
        steps, weights = zip(*STEPS.items())
        while len(self.prompts) < count:
            if self.size > LARGE:
                self.do("compact")
            elif self.size > SMALL:
                for step in self.chance.choices(steps, weights, k=self.chance.choice([0, 1, 1, 2])):
                    self.do(step)
            self.prompt()
        return self.prompts

    def do(self, step):
        self.done.append(f"{step} {getattr(self, step)() or ''}".strip())

    def said(self):
        return self.box.json("status", self.session_id)["sessions"][0]

    def prompt(self):
        box, api, words = self.box, self.box.api, f"prompt number {next(self.numbers)}."
        said = self.said()
        if said["expires_at"]:
            left = datetime.fromisoformat(said["expires_at"].replace("Z", "+00:00")).timestamp() - time.time()
            if abs(left) < NEAR_THE_DEADLINE_SECONDS:
                box.age(2 * NEAR_THE_DEADLINE_SECONDS)
                said = self.said()
        ballast = SMALL if self.turns and (said["context_tokens"] or 0) < SMALL and self.size < SMALL else 0
        self.script_turn()
        count = len(api.requests)
        held = self.send(f"{words} BALLAST{ballast}", lambda: len(api.requests) > count)
        self.terminal.until(lambda: box.is_idle(self.terminal) and not api.script, "the end of the turn")
        self.terminal.pump(0.3)
        body, usage = next((b, u) for b, u in zip(api.requests[count:], api.usages[count:]) if u)
        if is_summary_request(body):  # the client compacted first, so the context that we judged was never sent
            print("WALK: the client compacted before a prompt, which is not counted")
            self.last_request, self.done, self.size, self.turns = None, [], 0, 0
            return
        sent = sum(usage[f"{name}_tokens"] for name in ("input", "cache_creation_input", "cache_read_input"))
        usd = (sent - ballast) * INPUT_USD[body["model"]] * WRITE_FACTOR[self.ttl] / 1e6
        read, parting = usage["cache_read_input_tokens"], first_difference(self.last_request or body, body)
        self.prompts.append(Prompt(self.done, said, held, sent - ballast, read, usd, parting))
        self.last_request = body
        self.done, self.size, self.turns = [], sent, self.turns + 1

    def send(self, text, was_sent):
        """Goes through any hold. True if there was one."""
        terminal, echo = self.terminal, f"Original prompt: {text}"
        terminal.submit(text)
        terminal.until(
            lambda: was_sent() or "Type something else" in terminal.text or echo in terminal.text, "a request"
        )
        if was_sent():
            return False
        terminal.pump(0.8)  # a dialog ignores keys at first
        if self.box.version == OLD:
            terminal.press("\x1b[A")
        terminal.press("\r")
        terminal.until(was_sent, "the held prompt")
        return True

    def script_turn(self):
        kind = self.chance.choices(["text", "thinking", "tools", "parallel tools", "subagent"], [5, 2, 3, 1, 1])[0]
        script = self.box.api.script
        if kind == "tools":
            self.box.script_reads(self.chance.randint(1, 3), lines=self.chance.randint(20, 90))
        elif kind == "parallel tools":
            paths = [self.box.write(f"small/{len(self.prompts)}-{n}.txt", "text") for n in range(14)]
            script.append(Reply(tools=[("Read", {"file_path": str(path)}) for path in paths]))
        elif kind == "subagent" and "Agent" not in self.denied():
            task = {
                "description": "look",
                "prompt": "Look.",
                "subagent_type": "general-purpose",
                "run_in_background": False,
            }
            script.extend([Reply(tools=[("Agent", task)]), Reply("The subagent's answer.")])
        script.append(Reply("Done.", thinking="Let me see. " * 100 if kind == "thinking" else ""))

    def settings(self):
        return json.loads((self.box.config / "settings.json").read_text())

    def denied(self):
        return self.settings()["permissions"].get("deny", [])

    def idle(self):
        lifetime = TTL_SECONDS[self.ttl]
        seconds = self.chance.choice([lifetime // 3, lifetime - 90, lifetime - 90, lifetime + 200, 4 * lifetime])
        self.box.age(seconds)
        self.terminal.pump(0.6)
        return seconds

    def command(self, text):
        self.box.run_command(self.terminal, text)
        return text

    def switch_model(self):
        return self.command(f"/model {self.chance.choice(self.models)}")

    def effort(self):
        return self.command(f"/effort {self.chance.choice(['low', 'medium', 'high'])}")

    def recap(self):
        self.command("/recap")

    def harmless_command(self):
        return self.command(self.chance.choice(["/rename walking", "/color blue"]))

    def aside(self):
        self.box.ask_aside(self.terminal)

    def compact(self):
        self.command("/compact")
        self.size = self.turns = 0

    def clear(self):
        self.command("/clear")
        self.size = self.turns = 0

    def branch(self):
        if self.turns:
            self.command("/branch")

    def rewind(self):
        if self.turns > 3:
            back = self.chance.randint(1, 2)
            self.terminal.rewind(back)
            self.turns -= back
            return back
        return "nothing"

    def cut_short(self):
        """Without the hold, which would take the prompt first."""
        self.box.settings('[guard]\nmode = "off"\n')
        self.terminal.pump(0.6)
        how = self.chance.choice([self.box.interrupt, self.box.fail])
        how(self.terminal)
        self.box.settings("[warn]\nmin_usd = 0.05\n[guard]\nmin_usd = 0.05\n")
        self.turns = min(self.turns, 1)  # the rewind menu now has one entry more
        return how.__name__

    def edit(self, is_open=True):
        what = self.chance.choice(["deny", "instructions", "commit", "effort", "thinking", "style"])
        if what == "deny":
            denied = set(self.denied()) ^ {self.chance.choice(["Edit", "Bash(*)", "Write", "Bash(rm *)"])}
            self.box.client_settings(permissions={**self.settings()["permissions"], "deny": sorted(denied)})
        elif what == "instructions":
            self.box.write(self.chance.choice(["CLAUDE.md", "AGENTS.md"]), f"Rule {len(self.prompts)}.")
        elif what == "commit":
            self.box.commit()
        elif what == "effort":
            self.box.client_settings(effortLevel=self.chance.choice(["low", "high"]))
        elif what == "thinking":
            self.box.client_settings(alwaysThinkingEnabled=not self.settings().get("alwaysThinkingEnabled", True))
        else:
            self.box.client_settings(outputStyle=self.chance.choice(["default", "Explanatory"]))
        self.terminal.pump(2.5 * is_open)  # the client lets a changed file settle
        return what

    def resume(self):
        if not self.turns:
            return "nothing"
        flags, done = ["--resume", self.session_id], []
        if not list(self.box.config.glob(f"projects/*/{self.session_id}.jsonl")):
            return "nothing"
        self.terminal.exit()
        if self.chance.random() < 0.4:
            done.append(self.edit(is_open=False))
        if self.chance.random() < 0.25:
            done.append(self.idle())
        if self.box.version in UPGRADES and self.chance.random() < 0.15:
            self.box.version = UPGRADES[self.box.version]
            done.append("upgrade")
        flags += ["--fork-session"] * (self.chance.random() < 0.25)
        flags += ["--model", self.chance.choice(self.models)] * (self.chance.random() < 0.25)
        self.terminal = self.box.open(*flags)
        self.turns = min(self.turns, 1)
        return [*done, *flags[2:]]


STEPS = {
    "idle": 30,
    "aside": 5,
    "recap": 2,
    "switch_model": 5,
    "effort": 4,
    "rewind": 5,
    "cut_short": 6,
    "edit": 6,
    "resume": 8,
    "branch": 1,
    "harmless_command": 1,
    "compact": 1,
    "clear": 0.5,
}
