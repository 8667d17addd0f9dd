import json
import re

import pytest

from tests.e2e.harness.mock_api import Reply
from tests.support.plugin import REPO

MODELS = ["opus-5-6", "opus-5-5", "opus-5", "sonnet-5-6", "sonnet-5-5", "fable-5-2", "fable-5-1", "haiku-5-5"]
OTHERS = ["mythos-5", "mythos-5-1", "mythos-5-2", "fable-5", "sonnet-5", "sonnet-4-6", "sonnet-4-5", "sonnet-4"]
OTHERS += ["opus-4-5", "opus-4", "haiku-4-5", "3-7-sonnet", "3-5-sonnet", "3-5-haiku"]
CASES = [(model, ttl, {}) for model in MODELS for ttl in ("5m", "1h")]
CASES += [(f"opus-{name}", "5m", {"speed": "fast"}) for name in ("4-6", "4-7", "4-8", "5", "5-5", "5-6")]
CASES += [(model, "1h", {}) for model in OTHERS]
CASES += [
    ("mythos-5-2", "5m", {"speed": "fast"}),
    ("fable-5-2", "5m", {"speed": "fast"}),
    ("opus-5-6", "1h", {"inference_geo": "us"}),
]
CASES += [("haiku-5-5", "1h", {"cache_read_input_tokens": 150_000})]


def test_prices_agree_with_the_clients_own(bare_sandbox):
    box = bare_sandbox()
    for model, ttl, extra in CASES:
        usage = {"input_tokens": 1_111, "cache_read_input_tokens": 50_000, "output_tokens": 3_333, **extra}
        usage |= {"cache_creation_input_tokens": 22_222, "cache_creation": {f"ephemeral_{ttl}_input_tokens": 22_222}}
        box.api.script.append(Reply("ok", usage=usage))
        theirs = json.loads(box.claude("-p", "hi", "--model", f"claude-{model}", "--output-format", "json"))
        ours = box.json("report", box.transcripts[-1])["totals"]["cost_usd"]
        assert ours == pytest.approx(theirs["total_cost_usd"]), (model, ttl, extra)


def test_a_fork_is_not_counted_twice(box):
    box.ask("hello BALLAST50000")
    box.ask("again", "--continue")
    box.ask("forked", "--continue", "--fork-session")
    assert len(box.transcripts) == 2
    totals = box.json("report")["totals"]
    assert totals["calls"] == 3
    assert totals["cache_read_tokens"] == sum(usage["cache_read_input_tokens"] for usage in box.api.usages)
    assert totals["cache_write_tokens"] == sum(usage["cache_creation_input_tokens"] for usage in box.api.usages)
    assert box.json("status", box.transcripts[-1])["sessions"][0]["state"] == "warm"


def test_the_rollouts_project_settings_enable_the_plugin(bare_sandbox, plugin_source):
    box = bare_sandbox()
    settings = re.search(r"```json\n(.*?)```", (REPO / "docs/teams.md").read_text("utf-8"), re.DOTALL)[1]
    box.write(".claude/settings.json", settings.replace("/shared/cachehooks", str(plugin_source)))
    first = box.open()
    first.until((box.config / "plugins/known_marketplaces.json").exists, "the marketplace")
    first.pump(2)
    first.exit()
    terminal = box.open()
    terminal.until(lambda: list(box.state.glob("fingerprints/*")), "the plugin's first start", timeout=120)
    box.turn(terminal, "hello")
    terminal.submit("/cachehooks:status")
    terminal.expect("of a 1 h TTL")
