"""The manual's commands, settings, links and examples are true."""

import re
import shlex
import subprocess
import sys

import duckdb
import pytest
import tomli

from cachehooks.cache.remedies import LABELS
from cachehooks.cli.group import COMMANDS, cli
from cachehooks.settings.load import load
from cachehooks.settings.schema import Settings
from tests.support.plugin import REPO
from tests.support.sessions import large

PAGES = {path: path.read_text("utf-8") for path in [REPO / "README.md", *sorted(REPO.glob("docs/*.md"))]}
MANUAL = "\n".join(PAGES.values())


def page(name):
    return PAGES[REPO / "docs" / f"{name}.md"]


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_every_documented_command_parses_and_every_command_is_documented():
    lines = re.findall(r"`(cachehooks \w[^`]*)`", MANUAL)
    lines += [line for block in blocks(MANUAL, "sh") for line in block.splitlines() if line.startswith("cachehooks ")]
    used = set()
    for line in lines:
        _, name, *arguments = shlex.split(re.sub(r"\[.*?\]", "", line), comments=True)
        cli.get_command(None, name).make_context(name, arguments)
        used.add(name)
    assert used == set(COMMANDS)


def test_slash_commands_make_targets_and_causes():
    assert set(re.findall(r"/cachehooks:(\w+)", MANUAL)) == {path.stem for path in REPO.glob("plugin/*.md")}
    targets = re.search(r"\.PHONY: (.*)", (REPO / "Makefile").read_text())[1].split()
    assert set(re.findall(r"(?:`|^)make (\w+)", MANUAL, re.MULTILINE)) == set(targets)
    assert all(f"`{cause}`" in page("reports") for cause in LABELS)


def test_the_settings_page_shows_every_default(home):
    defaults, prices = blocks(page("settings"), "toml")
    expected = {name: getattr(value, "_asdict", lambda v=value: v)() for name, value in Settings()._asdict().items()}
    assert {**tomli.loads(defaults), "prices": {}} == expected
    home.settings(defaults + prices)
    assert (load().problems, len(load().settings.prices)) == ([], 1)


def test_links_lead_somewhere():
    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https)([^)#]*)#?([^)]*)\)", text):
            linked = (path.parent / target).resolve() if target else path
            assert linked.exists(), (path, target)
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in PAGES[linked].lower().replace(":", ""), anchor


def test_the_json_fields(home):
    large(home).turn(300_000, 0).save()
    for command, fields in re.findall(r"^\| `(\w+)` \| (`.*) \|$", page("commands"), re.MULTILINE):
        output = home.command(command, "--json").stdout
        named = re.findall(r"`(\w+)", fields.partition(":")[0] if command == "diff" else fields)
        assert named and all(f'"{field}"' in output for field in named)


def test_the_duckdb_query(home, monkeypatch):
    large(home).wait(7200).turn(300_000, 0).save()
    (home.project / "exports").mkdir()
    for machine in ("a", "b"):
        home.command("export", "-o", f"exports/{machine}.csv")
    monkeypatch.chdir(home.project)
    assert duckdb.sql(blocks(page("teams"), "sql")[0]).fetchall() == [("app", "ttl_expiry", 1, 2.34)]


def test_the_deduplication_example(home):
    argv = [sys.executable, "-c", blocks(page("transcript-format"), "python")[0], large(home).path]
    assert subprocess.run(argv, capture_output=True, text=True).stdout.split() == ["2", "4", "300000", "30000", "200"]


@pytest.mark.parametrize(("column", "options"), [(0, []), (1, ["--price-as", "claude-opus-5-6"])])
def test_the_policy_table(home, corpus, column, options):
    rows = re.findall(r"^\| `(\w+)`[^|]*\| (\S+%) \| (\S+%) \|$", page("policies"), re.MULTILINE)
    measured = {row["name"]: f"{row['saved_share']:.1%}" for row in home.json("whatif", corpus, *options)["policies"]}
    assert {name: shares[column] for name, *shares in rows} == measured
