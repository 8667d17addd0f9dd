"""Installs the pinned libraries in the background, then runs the SessionStart that had to wait for them.

Without a session id it only installs: that is how another Python is tried.
"""

from __future__ import annotations

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator

HERE = os.path.dirname(os.path.abspath(__file__))
sys.path += [os.path.dirname(HERE), HERE]

import libraries  # noqa: E402

from cachehooks.live.notes import SessionNotes  # noqa: E402
from cachehooks.state.logs import log_error  # noqa: E402
from cachehooks.state.notes import Note  # noqa: E402
from cachehooks.system import files  # noqa: E402
from cachehooks.system.processes import NO_WINDOW, identify, is_running, output_of  # noqa: E402

INSTALL_SECONDS = 600
KEPT_INSTALLS = 3  # sessions on an older version of the plugin may still be open
PIP_OPTIONS = ("--only-binary=:all:", "--no-deps", "--no-input", "--retries=1")
PYTHON_NAME = r"(?i)python(3(\.\d+)?)?(\.exe)?"
IMPORT_CHECK = f"import sys; sys.path.append(sys.argv[1]); import {', '.join(libraries.IMPORTED)}"
NO_PIP = "this Python has no pip. Install it (on Debian and Ubuntu: python3-pip), then start a new session."
NO_INDEX = "pip could not install its libraries. Check the network or your pip index, then start a new session."
NO_WHEELS = (
    f"its libraries have no wheels for {sys.executable} (Python {platform.python_version()}{libraries.ABI} on "
    f"{sysconfig.get_platform()}), and no other Python on the PATH worked. Install a standard 64-bit CPython."
)
NOT_LOADED = (
    f"its libraries were downloaded, but could not be installed or loaded in {libraries.DATA}. "
    "Check that folder's free space, and any virus scanner, then start a new session."
)
NO_SPACE = "its data folder cannot be written. Free some space or fix the permissions, then start a new session."


def pip_commands(scratch: str) -> Iterator[list[str]]:
    yield [sys.executable, "-m", "pip"]
    output_of([sys.executable, "-I", "-m", "venv", scratch], 120)
    yield [os.path.join(scratch, "Scripts/python.exe" if sys.platform == "win32" else "bin/python"), "-m", "pip"]
    yield ["pip3", "--python", sys.executable]  # Debian's own Python has neither pip nor ensurepip


def run_pip(pip: list[str], *arguments: str) -> bool:
    """With the user's pip settings, but not a project's Python settings."""
    env = {name: value for name, value in os.environ.items() if not re.match("PYTHON(?!USERBASE)", name)}
    env |= {"PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    env["PYTHONIOENCODING"] = "utf-8"  # on Windows, pip dies of printing a path that the code page lacks a letter of
    return output_of([*pip, *arguments], INSTALL_SECONDS, env) is not None


def build(draft: str) -> str:
    """Installs, checks and moves into place. Returns what went wrong, if anything did."""
    target = os.path.join(draft, "libraries")
    pip = next((pip for pip in pip_commands(os.path.join(draft, "venv")) if run_pip(pip, "--version")), None)
    if pip is None:
        return NO_PIP
    run_pip(pip, "install", *PIP_OPTIONS, "--require-hashes", "--target", target, "-r", libraries.PINS)
    if output_of([sys.executable, "-I", "-S", "-c", IMPORT_CHECK, target], 60) is None:
        return _why_it_failed(pip, draft)
    if not libraries.are_installed():
        _move_into_place(target)
    return ""


def _why_it_failed(pip: list[str], scratch: str) -> str:
    download = ["download", *PIP_OPTIONS, "-d", os.path.join(scratch, "wheels")]
    pins = files.read_bytes(libraries.PINS).decode().split()
    if not run_pip(pip, *download, next(pin for pin in pins if pin.startswith("jinja2=="))):  # one wheel fits all
        return NO_INDEX
    return NOT_LOADED if run_pip(pip, *download, "-r", libraries.PINS) else NO_WHEELS


def _move_into_place(built: str) -> None:
    try:
        os.rename(built, libraries.FOLDER)
    except OSError:  # a damaged install is in the way, or on Windows a virus scanner is still in this one
        shutil.copytree(built, libraries.FOLDER, copy_function=_copy_if_different, dirs_exist_ok=True)
    files.write_whole(libraries.COMPLETE, b"")


def _copy_if_different(source: str, destination: str) -> None:
    """Windows refuses to replace a library that is loaded."""
    if not os.path.exists(destination) or files.read_bytes(destination) != files.read_bytes(source):
        files.write_whole(destination, files.read_bytes(source))


def other_pythons() -> Iterator[str]:
    """Those on the PATH, each once. macOS's own would open an install dialog."""
    seen = {os.path.realpath(sys.executable), *(["/usr/bin/python3"] if sys.platform == "darwin" else [])}
    for folder in os.get_exec_path():
        for name in filter(re.compile(PYTHON_NAME).fullmatch, files.list_folder(folder)):
            if os.path.isabs(folder) and (real := os.path.realpath(os.path.join(folder, name))) not in seen:
                seen.add(real)
                yield os.path.join(folder, name)


def install_with_another() -> str:
    """The first other Python that could install the libraries; empty if there is none."""
    for python in other_pythons():
        if output_of([python, "-I", os.path.abspath(__file__)], INSTALL_SECONDS) == b"installed":
            return python
    return ""


def tidy() -> None:
    paths = [os.path.join(libraries.DATA, name) for name in files.list_folder(libraries.DATA)]
    installs = sorted((path for path in paths if os.path.basename(path).startswith("libraries-")), key=os.path.getmtime)
    drafts = [path for path in paths if path.endswith(".draft") and time.time() - os.path.getmtime(path) > 3600]
    for path in installs[:-KEPT_INSTALLS] + drafts:
        files.remove(os.path.join(path, os.path.basename(libraries.COMPLETE)))
        shutil.rmtree(path, ignore_errors=True)


def install(me: str) -> str:
    """Sessions that start together take turns. Two that slip through do no harm: each builds in its own draft."""
    shared = Note(libraries.DATA, "installer", "process", "")
    while is_running(shared.read()):
        time.sleep(0.2)
    if libraries.are_installed():
        return ""
    shared.write(me)
    try:
        tidy()
        with tempfile.TemporaryDirectory(".draft", dir=libraries.DATA) as draft:
            return build(draft)
    finally:
        shared.drop()


def run_deferred_start(notes: SessionNotes, python: str) -> None:
    if payload := notes.memos.deferred_start.take():
        command = [python, "-I", "-S", os.path.join(HERE, "main.py"), "--remember"]
        reply = subprocess.run(
            command, input=json.dumps(payload).encode(), capture_output=True, creationflags=NO_WINDOW
        )
        if message := json.loads(reply.stdout or "{}").get("systemMessage"):
            notes.memos.pending_message.write(message)


def main(session_id: str) -> None:
    notes, me = SessionNotes(session_id), identify(os.getpid())
    notes.memos.installer.write(me)
    try:
        problem = install(me)
    except OSError as error:
        log_error("install", error)
        problem = "" if libraries.are_installed() else NO_SPACE
    python = sys.executable
    if problem in (NO_PIP, NO_WHEELS, NOT_LOADED) and (other := install_with_another()):
        python, problem = other, ""
    if problem:
        notes.memos.install_failure.write(f"cachehooks is off: {problem}")
        # Another Python on the PATH may do better next time.
        files.remove(os.path.join(libraries.DATA, "python"))
    else:
        run_deferred_start(notes, python)


if __name__ == "__main__":
    if sys.argv[1:]:
        main(sys.argv[1])
    elif sys.version_info >= (3, 9) and not install(identify(os.getpid())):
        libraries.remember_python()
        sys.stdout.write("installed")
