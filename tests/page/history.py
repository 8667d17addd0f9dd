"""A seeded month of work, with subagents, breaks, compactions and several models."""

import random
import uuid
from datetime import datetime, timedelta, timezone

from cachehooks.demo.builder import TranscriptBuilder

FIRST_DAY = datetime(2026, 9, 1, tzinfo=timezone.utc)
PROJECTS = {"storefront": 9, "billing-api": 6, "mobile-app": 4, "infra": 2, "docs-site": 1}
MODELS = {"claude-opus-5-6": 6, "claude-sonnet-5-6": 2, "claude-fable-5-2": 1}
# tool: (how often, the mean tokens of its result)
TOOLS = {"Read": (8, 2600), "Bash": (6, 900), "Edit": (5, 90), "Grep": (3, 600), "mcp__tracker__search": (1, 3000)}
FILES = ["package-lock.json", "src/cart/checkout.ts", "src/api/orders.ts", "src/db/schema.sql", "README.md"]
COMMANDS = ["npm test", "git diff", "pytest -q", "docker compose logs"]
PAUSES = {45: 10, 200: 6, 900: 3, 5400: 1.2, 50_000: 0.4}
CHARACTERS_PER_TOKEN = 2.4
SHARED_PREFIX = 14_000


def pick(chance, weights):
    return chance.choices(list(weights), list(weights.values()))[0]


def text_of(tokens):
    return "x" * int(tokens * CHARACTERS_PER_TOKEN)


def start_session(config, at, project="app", session_id=None, **options):
    path = config / "projects" / f"-home-dev-{project}" / f"{session_id or uuid.uuid4()}.jsonl"
    session = TranscriptBuilder(path, **options)
    session.folder, session.now = f"/home/dev/{project}", at.timestamp()
    return session


def start_subagent(session, name, **options):
    agent = TranscriptBuilder(session.path.with_suffix("") / f"subagents/agent-{name}.jsonl", ttl="5m", **options)
    agent.folder, agent.now = session.folder, session.now
    return agent


def save_subagent(agent, session):
    for row in agent.rows:
        row.update(sessionId=session.path.stem, isSidechain=True)
    session.now = agent.save().now


class Worker:
    """Plays turns in one thread, with usage that fits the sizes of its rows."""

    def __init__(self, thread, chance, prefix):
        self.thread, self.chance, self.prefix = thread, chance, prefix
        self.unsent, self.last_call = prefix, thread.now

    def _call(self, tool=""):
        thread, chance = self.thread, self.chance
        lapsed = thread.now - self.last_call > (3600 if thread.ttl == "1h" else 300)
        context = thread.cached + self.unsent
        read = thread.cached if thread.cached and not lapsed and chance.random() > 0.002 else SHARED_PREFIX
        thinking, said = chance.randint(20, 420), chance.randint(300, 900) if tool in ("", "Edit") else 40
        self.last_call, self.unsent = thread.now, thinking + said
        thread.call(context - read, read, self.unsent, tool)
        thought, block = (row["message"]["content"][0] for row in thread.rows[-2:])
        thought["thinking"] = text_of(thinking)
        if tool == "Bash":
            block["input"] = {"command": chance.choice(COMMANDS)}
        elif tool in ("Read", "Edit"):
            block["input"] = {"file_path": f"{thread.folder}/{chance.choice(FILES)}", "new_string": text_of(said)}
        elif not tool:
            block["text"] = text_of(said)

    def _result(self, tokens, seconds):
        self.thread.wait(seconds).tool_result(text_of(tokens))
        self.unsent += tokens

    def _delegate(self):
        self._call("Task")
        agent = start_subagent(self.thread, f"{self.chance.getrandbits(32):x}", model="claude-sonnet-5-6")
        Worker(agent, self.chance, 18_000).turn(self.chance.randint(8, 20), slow_tools=0.08)
        save_subagent(agent, self.thread)
        self._result(1200, 2)

    def turn(self, steps, slow_tools=0.0, delegates=False):
        chance, thread = self.chance, self.thread
        if thread.cached > 380_000:
            thread.compact()
            thread.prompt(text_of(6000), isCompactSummary=True)
            self.unsent = self.prefix + 6000
        thread.prompt(text_of(asked := chance.randint(30, 400)))
        self.unsent += asked
        if delegates:
            self._delegate()
        for _ in range(steps):
            self._call(tool := pick(chance, {name: often for name, (often, _) in TOOLS.items()}))
            seconds = 420 if chance.random() < slow_tools else chance.randint(4, 40)
            self._result(20 + int(chance.expovariate(1 / TOOLS[tool][1])), seconds)
        self._call()


def write_history(config, days=30, seed=7):
    chance = random.Random(seed)
    for day in (FIRST_DAY + timedelta(days=number) for number in range(days)):
        for _ in range(chance.randint(1, 3) if day.weekday() < 5 else chance.random() < 0.3):
            project, model = pick(chance, PROJECTS), pick(chance, MODELS)
            at = day + timedelta(hours=chance.uniform(8, 15))
            session = start_session(config, at, project, uuid.UUID(int=chance.getrandbits(128)), model=model)
            worker = Worker(session, chance, chance.randint(24_000, 36_000))
            for _ in range(chance.choice([2, 3, 4, 6, 8, 12, 30])):
                worker.turn(chance.randint(1, 14), delegates=chance.random() < 0.1)
                session.wait(pick(chance, PAUSES) * chance.uniform(1, 1.4))
            session.save()
