"""pip prints the paths that it works with, and Windows' code page cannot spell them all."""

import os

from tests.support.plugin import PYTHON, Plugin, copy_plugin, until
from tests.support.sessions import large


def test_the_first_start_under_any_name_and_beside_a_projects_own_pip(tmp_path):
    root = tmp_path / "Łukasz's 李"
    plugin = Plugin(root, root / "plugin data", copy_plugin(root / "plugin é"))
    plugin.env["PYTHONPATH"] = str(plugin.write("pip/__init__.py", "raise SystemExit(1)").parents[1])
    session = large(plugin, 7200)
    reply = plugin.hook("SessionStart", session, source="resume")
    assert reply["hookSpecificOutput"]["watchPaths"] == [str(plugin.tick(session))]
    memos = plugin.state / "sessions" / session.path.stem / "memos"
    until(lambda: (memos / "pending").exists() or (memos / "install-failed").exists(), timeout=180)
    assert "Cache expired" in plugin.prompt(session, "héllo 李")["reason"]
    assert os.path.samefile((root / "plugin data/python").read_text("utf-8").strip(), PYTHON)
    assert not plugin.errors()
    plugin.close()
