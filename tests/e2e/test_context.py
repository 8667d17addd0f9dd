"""Planted sizes come back, the advice works, and the client's own figures are used."""

import json
import sys
import time

import pytest

from tests.e2e.harness import mcp_server, mock_api
from tests.e2e.harness.mock_api import Reply
from tests.e2e.harness.prefix_cache import prefix_blocks, tokens_in
from tests.e2e.harness.sandbox import KEY

RULES = "".join(f"Rule {number}: keep it simple.\n" for number in range(800))
LOCK = "".join(f'    "node_modules/package-{number}": "1.0.0",\n' for number in range(500))


def plant(box):
    box.env["ENABLE_TOOL_SEARCH"] = "false"
    box.write("CLAUDE.md", RULES)
    box.write(".claude/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Ships the quokka.\n---\nGo.\n")
    box.claude("mcp", "add", "-s", "user", "words", "--", sys.executable, mcp_server.__file__, 12, 1500)
    return Reply(tools=[("Read", {"file_path": str(box.write("web/[id]/package-lock.json", LOCK))})])


def sent(request, marker):
    """The tokens that the mock counted for the blocks with the marker."""
    return sum(tokens_in(text) for _, text, _, _ in prefix_blocks(request) if marker in text)


def test_planted_sizes_come_back_and_the_deny_rule_works(bare_sandbox):
    box = bare_sandbox()
    read = plant(box)
    box.api.script.append(read)
    box.ask("hello")
    box.ask("again", "--continue")
    found, last = box.json("context"), box.api.requests[-1]
    files = {row["name"].rpartition("/")[2]: row["carried_tokens"] for row in found["files"]}
    ours = [files["package-lock.json"] / 2, files["CLAUDE.md"] / 3, found["servers"][0]["carried_tokens"] / 3]
    planted = [sent(last, "package-499"), tokens_in(json.dumps(RULES)), sent(last, "mcp__words__")]
    print(ours, planted)
    assert ours == pytest.approx(planted, rel=0.05)
    advice = next(item["text"] for item in found["advice"] if item["cause"] == "file")
    rule, _ = json.JSONDecoder().raw_decode(advice, advice.index('"Read'))
    box.write(".claude/settings.json", {"permissions": {"deny": [rule]}})
    box.api.script.append(read)
    box.ask("hello")
    assert not sent(box.api.requests[-1], "package-499")


def test_the_steps_for_what_is_unused_take_it_out_of_the_request(new_box):
    box = new_box
    box.api.script.append(plant(box))
    terminal = box.open(columns=80)
    box.turn(terminal, "hello")
    terminal.submit("/cachehooks:context")
    terminal.expect(r"What to do.*/mcp .{0,20}disable .{0,20}words")
    markers = ("mcp__words__", "Ships the quokka", "- dataviz: ", '"name": "Workflow"')
    assert all(sent(box.api.requests[-1], marker) for marker in markers)
    box.run_command(terminal, "/mcp disable words")
    terminal.exit()
    hidden = dict.fromkeys(("deploy", "dataviz"), "user-invocable-only")
    box.client_settings(skillOverrides=hidden, permissions={"deny": ["Workflow"]})
    box.ask("hello")
    assert not any(sent(box.api.requests[-1], marker) for marker in markers)


def test_without_request_rows_the_clients_own_breakdown_splits_the_prefix(new_box):
    box = new_box
    plant(box)
    terminal = box.open()
    box.turn(terminal, "hello")
    with box.transcripts[-1].open("r+b") as file:
        rows = file.read().replace(b'"api-request', b'"not-request')
        file.seek(0)
        file.write(rows)
    assert not box.json("context")["servers"]
    terminal.submit("/cachehooks:context --full")
    size = terminal.expect(r"MCP server words (\d+)k")[1]
    assert int(size) * 1000 == pytest.approx(sent(box.api.requests[-1], "mcp__words__"), rel=0.1)
    assert len(box.api.requests) == 1


@pytest.mark.parametrize("route", ["status line", "hooks module"])
def test_a_subscriptions_window_comes_from_the_client(new_box, monkeypatch, route):
    box, end_headers, resets_at = new_box, mock_api.Handler.end_headers, int(time.time()) + 7200

    def with_limits(handler):
        handler.send_header("anthropic-ratelimit-unified-status", "allowed")
        for window, used, reset in (("5h", 0.42, resets_at), ("7d", 0.17, resets_at + 86_400)):
            handler.send_header(f"anthropic-ratelimit-unified-{window}-utilization", str(used))
            handler.send_header(f"anthropic-ratelimit-unified-{window}-reset", str(reset))
        end_headers(handler)

    monkeypatch.setattr(mock_api.Handler, "end_headers", with_limits)
    del box.env["ANTHROPIC_API_KEY"]
    box.env["CLAUDE_CODE_OAUTH_TOKEN"] = KEY
    if route == "status line":
        box.ask("/cachehooks:setup")
    terminal = box.open(columns=100)
    box.turn(terminal, "hello")
    if route == "status line":
        terminal.expect("5h 42% 7d 17%")
    else:
        terminal.submit("/cachehooks:report --window")
        terminal.expect("The client reported .{0,20}42% used")
    window = box.json("report", "--window", "7d")["window"]
    assert (window["basis"], window["used_percent"], window["total"]["calls"]) == ("client", 17, 1)
