"""The last release in a sandbox, and the update from it."""

import shutil
import subprocess
import sys
import zlib

import pytest

from cachehooks import __version__
from tests.support.plugin import PLUGIN_PARTS, REPO, copy_plugin, git
from tests.support.release import COMMIT

REMOTE = "http://127.0.0.1/cachehooks.git"  # git's config turns it into a folder
OWN_LINE = {"type": "command", "command": "echo my own line"}


def _unpack(target):
    if subprocess.run(["git", "cat-file", "-e", COMMIT], cwd=REPO, capture_output=True).returncode:
        pytest.skip(f"this clone lacks commit {COMMIT}")
    archive = subprocess.check_output(["git", "archive", COMMIT, *PLUGIN_PARTS], cwd=REPO)
    target.mkdir()
    subprocess.run(["tar", "-xf", "-"], input=archive, cwd=target, check=True)


def _publish(source):
    git(source, "init", "-q")
    git(source, "add", ".")
    git(source, "commit", "-q", "-m", "release")


def _lend_libraries(box, source, plugin_data):
    """Stands in for the release's own first start, as the tests have wheels only for today's pins."""
    pins = zlib.crc32((source / "hooks/requirements.txt").read_bytes())
    (folder,) = plugin_data.glob("libraries-*")
    shutil.copytree(folder, box.data / f"libraries-{sys.implementation.cache_tag}-{pins:08x}")
    shutil.copy(plugin_data / "python", box.data)


def install_release(box, route, plugin_data):
    """The client keeps a copy of each version from a "repository", but runs a "folder" in place."""
    _unpack(source := box.root / "source")
    _publish(source)
    box.write(box.root / "home/.gitconfig", f'[url "{source.as_uri()}"]\ninsteadOf = {REMOTE}\n')
    box.install(REMOTE if route == "repository" else source)
    _lend_libraries(box, source, plugin_data)
    box.client_settings(statusLine=OWN_LINE)
    box.ask("/cachehooks:setup")
    return source


def update(box):
    source = box.root / "source"
    for part in PLUGIN_PARTS:
        shutil.rmtree(source / part)
    _publish(copy_plugin(source))
    box.claude("plugin", "marketplace", "update", "cachehooks")
    assert __version__ in box.claude("plugin", "update", "cachehooks@cachehooks")
