"""cachehooks apply, and its undo."""

import json

import pytest

from tests.support.sessions import large, long_turn

SETTINGS = '{\n\t"env":   {"TOKEN": "planted-secret"},\n\t"promptCacheTtl": "5m"\n}\n'
CONFIGS = {
    "comments": "# mine\n[warn]\nmin_usd = 0.7  # low\n\n[compact_when_due]  # later\nenabled = false  # not yet\n",
    "notepad": "\ufeff# mine\r\n[warn]\r\nmin_usd = 0.7  # low",
    "dotted": "# mine\ncompact_when_due.words_tokens = '2k'\nwarn.min_usd = 0.7  # low\n",
    "inline": "# mine\ncompact_when_due = { words_tokens = 10 }\nwarn = { min_usd = 0.7 }  # low\n",
}


def busy_days(home, **options):
    """Short pauses on the 5m tier, and a history that grows."""
    session = home.new_session(50 * 3600, ttl="5m", **options)
    for _ in range(30):
        long_turn(home, 10, session=session).wait(100).turn(10).wait(600).turn(session.cached, 0)
    return session.save()


def said(home, *arguments):
    return " ".join(home.command(*arguments).stdout.split())


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def is_on(home):
    return {row["name"] for row in home.json("whatif")["policies"] if row["is_on"]}


@pytest.mark.parametrize("form", CONFIGS)
def test_it_turns_the_recommendation_on_keeps_comments_and_undoes_to_the_byte(home, form):
    busy_days(home)
    config, settings = write(home.state / "config.toml", CONFIGS[form]), write(home.config / "settings.json", SETTINGS)
    wanted = home.json("whatif")["recommendation"]["policies"]
    assert {"compact_when_due", "ttl_1h"} <= set(wanted)
    output = said(home, "apply", "--yes")
    assert all(words in output for words in ("would have saved $", "detail", "thinking", "/rewind", '(was "5m")'))
    assert is_on(home) == set(wanted) and "This is already on" in said(home, "whatif")
    assert home.command("whatif").stderr == ""
    text = config.read_bytes().decode()
    assert all(comment in text for comment in ("# mine", "# low", "# not yet" * (form == "comments")))
    assert form != "notepad" or text.count("\n") == text.count("\r\n")
    assert "planted-secret" not in (home.state / "applied.json").read_text()
    assert "Nothing was changed. Already on" in said(home, "apply", "--yes")
    home.command("apply", "--undo")
    assert (config.read_bytes().decode(), settings.read_bytes().decode()) == (CONFIGS[form], SETTINGS)
    assert said(home, "apply", "--undo") == "There is nothing to undo."


def test_with_no_history_it_takes_a_default_and_the_undo_leaves_no_file(home):
    assert "too little priced history" in said(home, "apply", "--yes")
    assert said(home, "status").endswith("On: compact_when_due.")
    session = large(home).path
    home.write(home.state / "sessions" / session.stem / "facts/quiet", "")
    assert said(home, "status", session).endswith(
        "On: compact_when_due. Muted in this session; /cachehooks:quiet off undoes it."
    )
    assert said(home, "status").endswith(f"On: compact_when_due. Muted: {session.stem[:8]}.")
    home.command("apply", "--undo")
    assert not (home.state / "config.toml").exists() and not (home.config / "settings.json").exists()


def test_an_undo_keeps_what_the_user_has_changed_since(home):
    busy_days(home)
    home.command("apply", "--yes")
    config, settings = home.state / "config.toml", home.config / "settings.json"
    write(config, config.read_text() + "\n[guard]\nmode = 'warn'  # added\n")
    write(settings, json.dumps({"promptCacheTtl": "5m", "theme": "dark"}))
    assert "Left as you have since changed it: promptCacheTtl" in said(home, "apply", "--undo")
    assert config.read_text().strip() == "[guard]\nmode = 'warn'  # added"
    assert json.loads(settings.read_text()) == {"promptCacheTtl": "5m", "theme": "dark"}


def test_one_undo_takes_back_two_runs(home):
    home.command("apply", "--yes")
    busy_days(home)
    assert "promptCacheTtl" in said(home, "apply", "--yes")
    home.command("apply", "--undo")
    assert not (home.state / "config.toml").exists() and not (home.config / "settings.json").exists()


@pytest.mark.parametrize(("arguments", "stdin"), [(["--dry-run"], ""), ([], "n\n"), ([], "")])
def test_without_consent_nothing_changes(home, arguments, stdin):
    assert "[compact_when_due] enabled = true" in home.command("apply", *arguments, stdin=stdin, check=False).stdout
    assert not (home.state / "config.toml").exists()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("cachehooks/config.toml", "[warn\n", "not valid TOML"),
        ("cachehooks/config.toml", "compact_when_due = true\n", "should be a table"),
        ("settings.json", "{,}", "not valid JSON"),
    ],
)
def test_a_broken_file_is_named_and_neither_is_changed(home, name, text, cause):
    busy_days(home)
    write(home.config / name, text)
    assert cause in home.command("apply", "--yes", check=False).stderr
    files = {path.name: path.read_text() for path in home.config.rglob("*") if path.suffix in (".toml", ".json")}
    assert files == {name.rpartition("/")[2]: text}


def test_where_nothing_pays_it_changes_nothing(home):
    for _ in range(11):
        long_turn(home, 20, size=100, session=home.new_session(9000, ttl="5m")).save()
    assert "Nothing was changed" in said(home, "apply", "--yes") and not (home.state / "config.toml").exists()


def test_it_says_when_to_upgrade_and_when_a_variable_outranks_it(home):
    busy_days(home, version="2.1.266")
    home.env["FORCE_PROMPT_CACHING_5M"] = "1"
    output = said(home, "apply", "--yes")
    assert "Upgrade first" in output and "variable outranks ttl_1h" in output
