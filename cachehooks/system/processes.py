"""Starting, finding and reading other processes on Linux, macOS and Windows."""

from __future__ import annotations

import os
import sys

from cachehooks.system.files import read_bytes
from cachehooks.system.host import client_pid

# Without this flag each child of a windowless host flashes a console on Windows.
NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0


def launch_command(module: str, *arguments: str) -> list[str]:
    """The command line that runs `module.main(*arguments)` with this process's Python and libraries."""
    script = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "launch.py")
    libraries = (p for p in sys.path if any(os.path.isdir(os.path.join(p, name)) for name in ("msgspec", "pydantic")))
    return [sys.executable, "-I", "-S", script, os.pathsep.join(map(os.path.abspath, libraries)), module, *arguments]


def start_detached(command: list[str]) -> int:
    """Starts a process that outlives this one and holds neither its pipes nor its working folder."""
    import subprocess

    child = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=os.path.abspath(os.sep),
        start_new_session=True,
        creationflags=NO_WINDOW | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    child.returncode = 0  # nobody waits for it
    return child.pid


def output_of(command: list[str], timeout: float, env: dict[str, str] | None = None) -> bytes | None:
    """What the command printed; None if it is missing, failed or was too slow."""
    import subprocess

    try:
        child = subprocess.Popen(
            [_program_path(command[0]), *command[1:]],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=env,
            creationflags=NO_WINDOW,
        )
    except OSError:
        return None
    try:
        output = child.communicate(timeout=timeout)[0]
    except subprocess.TimeoutExpired:
        # On Windows, subprocess.run would now wait for the command's own children, and git there has one.
        child.kill()
        child.wait()
        return None
    return None if child.returncode else output


def _program_path(name: str) -> str:
    """Windows looks in the working folder before the PATH, and so would run a git.exe that came with a project."""
    if sys.platform != "win32" or os.path.isabs(name):
        return name
    folders = filter(os.path.isabs, os.get_exec_path())
    for path in (os.path.join(folder, name.removesuffix(".exe") + ".exe") for folder in folders):
        if os.path.isfile(path):
            return path
    raise FileNotFoundError(name)


if sys.platform == "win32":

    def birth(pid: int) -> str | None:
        # os.kill(pid, 0) is no probe on Windows: it sends Ctrl+C.
        import ctypes
        from ctypes import wintypes

        query_limited_information, still_active = 0x1000, 259
        kernel = ctypes.WinDLL("kernel32")
        kernel.OpenProcess.restype = wintypes.HANDLE
        handle = wintypes.HANDLE(kernel.OpenProcess(query_limited_information, False, pid))
        if not handle:
            return None
        code, times = wintypes.DWORD(), [ctypes.c_uint64() for _ in range(4)]
        kernel.GetExitCodeProcess(handle, ctypes.byref(code))
        kernel.GetProcessTimes(handle, *map(ctypes.byref, times))
        kernel.CloseHandle(handle)
        return str(times[0].value) if code.value == still_active else None

    def command_line(pid: int) -> list[str] | None:
        return None  # it takes a WMI query, which costs more than a whole hook may

elif sys.platform == "linux":

    def birth(pid: int) -> str | None:
        fields = read_bytes(f"/proc/{pid}/stat").rpartition(b")")[2].split()
        return fields[19].decode() if fields and fields[0] not in b"ZX" else None

    def command_line(pid: int) -> list[str] | None:
        return os.fsdecode(read_bytes(f"/proc/{pid}/cmdline")).split("\0")[:-1] or None

else:

    def birth(pid: int) -> str | None:
        try:
            os.kill(pid, 0)
        except OSError:
            return None
        return ""

    def command_line(pid: int) -> list[str] | None:
        # ps does not quote, so a value with spaces is seen up to its first space.
        return os.fsdecode(output_of(["ps", "-ww", "-o", "args=", "-p", str(pid)], 1) or b"").split() or None


def identify(pid: int) -> str:
    """A name for the process that a later one with the same id will not have; empty if it is gone."""
    born = birth(pid) if 0 < pid < 2**31 else None
    return "" if born is None else f"{pid}:{born}"


def client_identity() -> str:
    """Empty if the client gave no process id. One that has already exited gets a name that is never running."""
    pid = client_pid()
    return identify(pid) or (f"{pid}:gone" if pid else "")


def is_running(identity: str) -> bool:
    return bool(identity) and identify(int(identity.partition(":")[0])) == identity


def end(identity: str) -> None:
    """Ends that process, and never a later one with its id."""
    import contextlib
    import signal

    if is_running(identity):
        with contextlib.suppress(OSError):
            os.kill(int(identity.partition(":")[0]), signal.SIGTERM)
