"""What people do between two prompts, in the real client with 300k of context, against the mock's bill."""

import json

import pytest

from tests.e2e.harness.prefix_cache import first_broken_layer
from tests.e2e.harness.sandbox import NEW, OLD

SONNET = "claude-sonnet-5-6"
HOLD = "Type something|Up, then Enter sends"
LOW_GUARD = "[guard]\nmin_usd = 0.5"  # 300k tokens on Sonnet are below the default


def status(box, session=None):
    return box.json("status", session or box.transcripts[-1])["sessions"][0]


def grown(box, *arguments):
    terminal = box.open(*arguments)
    box.grow(terminal)
    return terminal


def send_through_the_hold(box, terminal, words):
    count = len(box.api.requests)
    terminal.submit("go on")
    terminal.expect(f"{words}.*({HOLD})")
    terminal.pump(1)
    if box.version == OLD:
        terminal.press("\x1b[A")
    terminal.press("\r")
    terminal.until(lambda: len(box.api.requests) > count, "the request")


def was_a_hit(box):
    return box.api.usages[-1]["cache_read_input_tokens"] > 300_000


def test_a_resume_after_an_auto_update_is_a_hit(bare_sandbox, plugin_source, plugin_data):
    box = bare_sandbox("2.1.357").install(plugin_source, plugin_data)
    box.model = "claude-opus-5-6"
    grown(box).exit()
    box.version = NEW
    terminal = box.open("--continue")
    terminal.expect("Cache warm until .* no input that breaks it")
    box.turn(terminal, "go on")
    assert was_a_hit(box)


@pytest.mark.parametrize("way", ["command", "fork"])
def test_another_model_is_a_rewrite_at_its_price(new_box, way):
    box, terminal = new_box, grown(new_box)
    box.settings(LOW_GUARD)
    if way == "command":
        box.run_command(terminal, "/model sonnet")
        assert (status(box)["state"], status(box)["model"]) == ("cold", SONNET)
    else:
        terminal.exit()
        box.model = "sonnet"
        terminal = box.open("--continue", "--fork-session")
    send_through_the_hold(box, terminal, r"will miss the cache: model changed .* 3\d\dk tokens: about \$0.8\d")
    assert box.api.requests[-1]["model"] == SONNET and not was_a_hit(box)


@pytest.mark.parametrize("renew", ["ask_aside", "interrupt"])
def test_a_request_that_leaves_no_call_renews_the_cache(box, renew):
    terminal = grown(box)
    box.age(220)
    getattr(box, renew)(terminal)
    box.age(200)
    assert status(box)["state"] == "warm"
    box.turn(terminal, "go on")
    assert was_a_hit(box)


def test_a_cold_session_that_is_rewound_is_not_held(box):
    terminal = grown(box)
    box.age(3600)
    terminal.rewind()
    said = status(box)
    box.turn(terminal, "go on")
    sent = box.api.usages[-1]["cache_creation_input_tokens"]
    if box.version == NEW:
        assert (said["state"], said["context_tokens"]) == ("cold", pytest.approx(sent, rel=0.02))
    else:  # it tells no hook how far the user went back
        assert said["state"] == "unknown"


@pytest.mark.parametrize("cut", ["fail", "interrupt"])
def test_a_turn_that_was_cut_short_gets_its_alert_and_its_hold(box, cut):
    terminal = grown(box)
    getattr(box, cut)(terminal)
    box.age(245)
    terminal.until(lambda: any("Cache expires in" in text for text in terminal.notifications), "the alert")
    box.age(3600)
    send_through_the_hold(box, terminal, "Cache expired")


@pytest.mark.parametrize("cut", ["fail", "interrupt"])
def test_a_turn_that_was_cut_short_is_kept_warm(new_box, cut):
    box, terminal = new_box, grown(new_box)
    terminal.submit("/cachehooks:keep 1h")
    getattr(box, cut)(terminal)
    box.age(245)
    terminal.until(lambda: box.api.requests[-1]["max_tokens"] == 1, "the ping")
    assert was_a_hit(box)


def in_a_subfolder(box):
    box.commit()
    root, box.project = box.project, box.write("part/file.txt", "text").parent
    return lambda: box.write(root / ".claude/settings.local.json", {"permissions": {"deny": ["Edit"]}})


def on_sonnet_4_6(**settings):
    def prepare(box):
        box.model = "claude-sonnet-4-6[1m]"
        return lambda: box.client_settings(**settings)

    return prepare


CHANGES = {
    "denied tool Bash": lambda box: lambda: box.client_settings(permissions={"deny": ["Bash(*)"]}),
    "denied tool Edit": in_a_subfolder,
    "effort": on_sonnet_4_6(effortLevel="low"),
    "thinking": on_sonnet_4_6(alwaysThinkingEnabled=False),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_before_a_resume_is_named_and_held(new_box, name):
    box, change = new_box, CHANGES[name](new_box)
    box.settings(LOW_GUARD)
    grown(box).exit()
    change()
    assert box.json("diff", "--now")["verdict"] == "broken"
    terminal = box.open("--continue")
    terminal.expect(f"This resume will miss the cache: {name} changed")
    send_through_the_hold(box, terminal, "will miss")
    assert not was_a_hit(box)


@pytest.mark.parametrize("model", ["claude-opus-5-6", "claude-sonnet-4-6[1m]"])
def test_a_denial_in_an_open_session_is_not_held_and_breaks_the_next_resume(new_box, model):
    box, new_box.model = new_box, model
    box.settings(LOW_GUARD)
    terminal = grown(box)
    box.client_settings(permissions={"deny": ["Edit"]})
    terminal.pump(2.5)
    box.turn(terminal, "go on")
    assert was_a_hit(box)
    terminal.exit()
    terminal = box.open("--continue")
    terminal.expect("This resume may miss the cache: denied tool Edit")
    box.turn(terminal, "go on")
    assert not was_a_hit(box)


def test_agents_md_is_judged_rightly_where_the_prompt_is_not_replayed(box):
    flags = ["--system-prompt-snapshot", "off"] if box.version == NEW else []
    box.model = box.model.removesuffix("[1m]")
    box.write("AGENTS.md", "Be thorough.")
    box.ask("hello BALLAST100000", *flags)
    box.write("AGENTS.md", "Be brief.")
    forecast = box.json("diff", "--now")
    box.ask("again", "--continue", *flags)
    assert ([change["name"] for change in forecast["changes"]] == ["AGENTS.md"]) == (
        "Be thorough." in json.dumps(box.api.requests[0])
    )
    assert (forecast["verdict"], first_broken_layer(*box.api.requests[-2:])) == ("stable", None)


def test_a_cold_compaction_is_priced_at_its_own_ttl(new_box):
    box = new_box
    box.env["ENABLE_PROMPT_CACHING_1H"] = "1"
    terminal = grown(box)
    box.turn(terminal, "so that the large prompt is not among the messages kept")
    box.age(7200)
    said = status(box)
    box.run_command(terminal, "/compact")
    box.turn(terminal, "go on")
    billed = sum(
        8 * usage["cache_creation"]["ephemeral_1h_input_tokens"] + 20 * usage["output_tokens"]
        for usage in box.api.usages[-2:]
    )
    assert said["rewrite_usd"] < said["compact_usd"] == pytest.approx(billed / 1e6, rel=0.1)


def test_a_damaged_last_reply_is_unknown(new_box):
    box, terminal = new_box, grown(new_box)
    box.age(7200)
    box.settings('[guard]\nmode = "off"')
    box.turn(terminal, "a minute ago")
    terminal.exit()
    rows = box.transcripts[-1].read_bytes().splitlines(True)
    last = max(number for number, row in enumerate(rows) if b'"type":"assistant"' in row)
    box.transcripts[-1].write_bytes(b"".join([*rows[:last], rows[last][:200], b"\n", *rows[last + 1 :]]))
    box.open("--continue").expect("Cache state unknown: a line after the last reply is damaged")


def test_closing_a_second_client_leaves_the_first_its_timer(box):
    terminal = grown(box)
    box.open("--resume", box.transcripts[-1].stem).exit()
    terminal.pump(2)
    assert box.transcripts[-1].stem[:8] in box.command("watch").stdout
    box.age(245)
    terminal.until(lambda: any("Cache expires in" in text for text in terminal.notifications), "the alert")


def test_the_status_line_agrees_with_a_notice_that_the_resume_will_miss(new_box):
    box = new_box
    box.ask("/cachehooks:setup")
    grown(box).exit()
    box.client_settings(permissions={"deny": ["Edit"]})
    box.open("--continue").expect("This resume will miss.*cache will miss")


@pytest.mark.parametrize("terminal_program", ["vscode", "Apple_Terminal", "tmux"])
def test_an_alert_reaches_a_terminal_that_shows_no_notification_code(box, terminal_program):
    notified = box.stand_in_for_the_desktop()
    box.env["TERM_PROGRAM"] = terminal_program
    if terminal_program == "tmux":
        box.env |= {"TMUX": "1", "LC_TERMINAL": "iTerm2", "TERM": "tmux-256color"}
    terminal = grown(box)
    box.age(245)
    terminal.until(lambda: notified.exists() and "Cache expires in" in notified.read_text(), "the notification")


def test_with_no_other_route_the_bell_rings_and_doctor_says_so(box):
    box.env |= {"TERM_PROGRAM": "vscode", "SSH_CONNECTION": "1"}
    terminal = box.open()
    terminal.pump(1)
    before = terminal.bells
    terminal.submit("/cachehooks:doctor")
    terminal.expect("sent a test alert to the bell")
    assert terminal.bells == before + 1


def test_doctor_tests_the_clients_own_channel(new_box):
    terminal = new_box.open()
    terminal.submit("/cachehooks:doctor")
    terminal.expect(r"sent a test alert to the client's own channel \(iterm2\)")
    assert len([text for text in terminal.notifications if "test notification" in text]) == 1


def test_text_typed_into_the_dialog_is_kept_with_the_prompt(new_box):
    box, terminal = new_box, grown(new_box)
    box.age(3600)
    terminal.submit("my first thought")
    terminal.expect("4. Type something else")
    terminal.pump(1)
    terminal.press("4")
    terminal.submit("my second thought")
    terminal.expect("what you typed are in the input box")
    terminal.pump(1.5)
    assert len(box.api.requests) == 2
    terminal.press("\r")
    terminal.until(lambda: len(box.api.requests) == 3, "the request")
    assert "my first thought\\nmy second thought" in json.dumps(box.api.requests[-1]["messages"][-2:])


def test_a_gateway_that_drops_the_marks_is_told_once(new_box):
    box = new_box
    box.api.drops_marks = True
    terminal = grown(box)
    for number in range(4):
        box.turn(terminal, f"turn {number}")
    assert terminal.text.count("Caching is not working") == 1


def test_a_client_without_the_newest_events_still_runs_the_module(bare_sandbox, plugin_source, plugin_data):
    box = bare_sandbox("2.1.330").install(plugin_source, plugin_data)
    box.settings("[keep_warm]\nenabled = true\nmax_minutes = 5\n")
    terminal = grown(box)
    box.age(245)
    terminal.until(lambda: len(box.api.requests) == 3, "the ping")
    assert was_a_hit(box)
    terminal.pump(1)
    box.age(3600)
    send_through_the_hold(box, terminal, "Cache expired")
