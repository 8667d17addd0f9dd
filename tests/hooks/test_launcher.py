"""From the literal hooks.json command to a running Python, on a machine in any state."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from cachehooks import __version__
from cachehooks.cli.group import COMMANDS
from cachehooks.system.versions import version_number
from tests.support import release
from tests.support.plugin import PYTHON, REPO, WHEELS, Plugin, copy_plugin, require, until
from tests.support.sessions import large

posix_only = pytest.mark.skipif(os.name == "nt", reason="POSIX links and signals")
ARGUMENTS = {
    "report": "--html page.html",
    "setup": "--yes",
    "apply": "--yes",
    "doctor": "--no-notify",
    "completion": "zsh",
}


@pytest.fixture(params=["dash", "bash", "pwsh"])
def shell(request):
    path = require(request.param)
    return [path, "-NoProfile", "-NonInteractive", "-Command"] if request.param == "pwsh" else [path, "-c"]


@pytest.fixture
def fresh(tmp_path):
    """No libraries yet, and spaces and accents in every path."""
    root = tmp_path / "José's files"
    plugin = Plugin(root, root / "plugin data", copy_plugin(root / "plugin é"))
    plugin.data = root / "plugin data"
    yield plugin
    plugin.close()


def fingerprints(plugin):
    return list(plugin.state.glob("fingerprints/*/*.json"))


def test_the_first_start_under_each_shell(fresh, shell):
    fresh.shell, session = shell, large(fresh, 7200)
    reply = fresh.hook("SessionStart", session, source="resume")
    assert reply["hookSpecificOutput"]["watchPaths"] == [str(fresh.tick(session))]
    until(lambda: list(fresh.state.glob("sessions/*/memos/pending")), timeout=180)
    assert len(fingerprints(fresh)) == 1
    assert "Cache expired" in fresh.prompt(session, "héllo \ud83d")["reason"]
    assert "The next prompt sends it" in fresh.prompt(session)["systemMessage"]


def test_without_python_one_line_says_what_to_do(fresh, shell):
    stub = fresh.write(fresh.root / "bin/python3", "#!/bin/sh\nexit 49\n")
    stub.chmod(0o755)
    if any(map(os.path.exists, ("/opt/homebrew/bin/python3", "/usr/local/bin/python3"))):
        pytest.skip("the launcher finds this machine's Python off the PATH")
    fresh.shell, fresh.env["PATH"], session = shell, str(stub.parent), large(fresh, 7200)
    assert "needs Python 3.9" in fresh.start(session)
    assert fresh.prompt(session) == {}
    assert "needs Python 3.9" in fresh.prompt(session, "/cachehooks:status")["reason"]


@posix_only
def test_an_interrupted_install_starts_again(fresh):
    session = large(fresh, 7200)
    fresh.start(session)
    until(lambda: list(fresh.data.glob("*.draft")))
    os.killpg(int(json.loads((fresh.data / "installer").read_text())["process"].split(":")[0]), signal.SIGKILL)
    until(lambda: fresh.prompt(session, "<task-notification>") is not None and fingerprints(fresh), timeout=180)
    assert "Cache expired" in fresh.prompt(session)["reason"]


@posix_only
@pytest.mark.parametrize("python", ["/no/such/python", shutil.which("false")])
def test_a_deleted_or_broken_python_is_replaced(fresh, plugin_data, python):
    shutil.copytree(plugin_data, fresh.data)
    (fresh.data / "python").write_text(f"{python}\n")
    assert fresh.prompt(large(fresh)) == {}
    assert "Cache expired" in fresh.prompt(large(fresh, 7200))["reason"]
    assert python not in (fresh.data / "python").read_text()


@pytest.mark.parametrize("damage", ["upgraded Python", "lost library"])
def test_unusable_libraries_are_installed_again(fresh, plugin_data, damage):
    shutil.copytree(plugin_data, fresh.data)
    (folder,) = fresh.data.glob("libraries-*")
    if damage == "lost library":
        shutil.rmtree(folder / "msgspec")
    else:
        folder.rename(fresh.data / "libraries-cpython-38-0")
    session = large(fresh, 7200)
    assert fresh.prompt(session) == {}
    until(lambda: "decision" in fresh.prompt(session), timeout=180, pause=1)


def wheels_without_binaries(plugin):
    folder = shutil.copytree(WHEELS, plugin.root / "pure", ignore=shutil.ignore_patterns("orjson*"))
    plugin.env["PIP_FIND_LINKS"] = folder.as_uri()


@posix_only
@pytest.mark.parametrize("has_another", [True, False])
def test_a_python_with_no_wheels_gets_the_true_reason_and_the_next_is_tried(fresh, has_another):
    wheels_without_binaries(fresh)
    tools = fresh.root / "bin"
    fresh.write(tools / "python3", f'#!/bin/sh\nexec "{PYTHON}" "$@"\n').chmod(0o755)
    if has_another:  # the same interpreter stands in for one that the index has wheels for
        script = f'#!/bin/sh\nPIP_FIND_LINKS="{WHEELS.as_uri()}" exec "{PYTHON}" "$@"\n'
        fresh.write(tools / "python3.99", script).chmod(0o755)
    fresh.env["PATH"], session = str(tools), large(fresh, 7200)
    fresh.start(session)
    until(lambda: fingerprints(fresh) or list(fresh.state.glob("sessions/*/memos/install-failed")), timeout=180)
    reply = fresh.prompt(session)
    assert "Cache expired" in reply["reason"] if has_another else "have no wheels for" in reply["systemMessage"]


@posix_only
def test_libraries_that_download_but_do_not_load_get_the_true_reason(fresh):
    module = fresh.root / "plugin é/hooks/libraries.py"
    module.write_text(module.read_text().replace("IMPORTED = (", 'IMPORTED = ("quarantined", '))
    (fresh.root / "python3").symlink_to(PYTHON)
    fresh.env["PATH"] = str(fresh.root)
    fresh.start(session := large(fresh, 7200))
    until(lambda: list(fresh.state.glob("sessions/*/memos/install-failed")), timeout=180)
    assert "could not be installed or loaded" in fresh.prompt(session)["systemMessage"]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_package_installs_by_itself(home, source):
    checkout = copy_plugin(home.project)
    pip = [sys.executable, "-m", "pip", "-q"]
    for_pip = {**home.env, "PYTHONUTF8": "1"}  # or on Windows it cannot print the paths
    if source == "git":
        home.commit()
        target = f"git+{checkout.as_uri()}"
    else:
        subprocess.run([*pip, "wheel", "--no-deps", "-w", home.root, checkout], env=for_pip, check=True)
        (target,) = home.root.glob("*.whl")
    venv = home.root / "venv" / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run([sys.executable, "-m", "venv", venv.parent], check=True)
    subprocess.run([venv / "pip", "-q", "install", "--find-links", WHEELS, target], env=for_pip, check=True)
    session = large(home).turn(300_000, 0).save()
    home.settings("[warn]\nmin_usd = 0.4")
    commands = [f"{name} {ARGUMENTS.get(name, '')}" for name in COMMANDS]
    stdin = json.dumps({"session_id": session.path.stem, "transcript_path": str(session.path)}).encode()
    for command in commands:
        argv = [venv / "cachehooks", *command.split()]
        done = subprocess.run(argv, env=home.env, cwd=home.root, input=stdin, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"") and done.stdout, command
    assert not home.errors()


def test_the_plugin_and_the_package_have_one_version():
    """The client updates an installed plugin only when that version changes."""
    assert json.loads((REPO / ".claude-plugin/plugin.json").read_text())["version"] == __version__
    assert '"version"' not in (REPO / ".claude-plugin/marketplace.json").read_text()
    assert version_number(__version__) > version_number(release.VERSION)
