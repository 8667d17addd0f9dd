"""What the prompt path loads, and what each cache's key covers."""

import os
import subprocess
import sys

import grimp
import pytest

from cachehooks.ledger import index
from cachehooks.live import outlook
from cachehooks.settings import load
from cachehooks.system import code_hash
from tests.support.plugin import PYTHON, REPO
from tests.support.sessions import large


def modules_loaded(argv, stdin=b"", env=None):
    done = subprocess.run([PYTHON, "-I", "-S", "-X", "importtime", *argv], input=stdin, env=env, capture_output=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}


def test_a_prompt_loads_nothing_beyond_json(plugin):
    session = large(plugin)
    plugin.stop(session)
    stdin = plugin.payload("UserPromptSubmit", session, prompt="hi")
    loaded = modules_loaded([REPO / "hooks/main.py"], stdin, plugin.env)
    assert "cachehooks.live.outlook" in loaded
    others = {name for name in loaded if not name.startswith(("cachehooks", "libraries"))}
    assert others <= modules_loaded(["-c", "import __future__, encodings.utf_8_sig, json, os, time, zlib"])


@pytest.mark.parametrize(
    ("parts", "writer"),
    [(index.WRITTEN_BY, "ledger.index"), (outlook.WRITTEN_BY, "live.refresh"), (load.WRITTEN_BY, "settings.validate")],
)
def test_a_caches_key_covers_all_the_code_that_writes_it(parts, writer):
    used = grimp.build_graph("cachehooks", cache_dir=None).find_upstream_modules(f"cachehooks.{writer}")
    needed = {sys.modules.get(name, __import__(name, fromlist=["_"])).__file__ for name in used}
    assert {os.path.realpath(path) for path in needed} <= set(map(os.path.realpath, code_hash.source_files(parts)))


def test_an_edit_changes_the_key(tmp_path, monkeypatch):
    monkeypatch.setattr(code_hash, "PACKAGE", str(tmp_path))
    (tmp_path / "part").mkdir()
    keys = set()
    for text in ("a = 1", "a = 2", "a = 1"):
        monkeypatch.setattr(code_hash, "_hashes", {})
        (tmp_path / "part/code.py").write_text(text)
        keys.add(code_hash.code_hash(("part",)))
    assert len(keys) == 2
