"""Starting and finding processes, where Windows differs."""

import os
import shutil
import subprocess
import sys
import time

import pytest

from cachehooks.system.processes import end, identify, is_running, output_of
from tests.support.plugin import PYTHON, REPO
from tests.support.sessions import large


def test_a_process_is_gone_once_it_has_exited_though_a_handle_is_left():
    with subprocess.Popen([PYTHON, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE) as child:
        identity = identify(child.pid)
        assert is_running(identity)
    assert not is_running(identity) and not identify(2**40)


def test_a_process_is_ended_by_its_identity_and_not_by_its_id():
    with subprocess.Popen([PYTHON, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE) as child:
        end(f"{child.pid}:earlier")
        with pytest.raises(subprocess.TimeoutExpired):
            child.wait(0.5)
        end(identify(child.pid))
        assert child.wait(20)


def test_a_timeout_does_not_wait_for_the_commands_own_child(tmp_path):
    """Git for Windows is such a wrapper."""
    done = tmp_path / "done"
    slow = "import os, sys, time\n"
    slow += "while not os.path.exists(sys.argv[1]) and time.time() < float(sys.argv[2]): time.sleep(0.1)"
    wrapper = "import subprocess, sys; subprocess.run(sys.argv[1:], stdout=sys.stdout)"
    gives_up = time.time() + 30
    assert output_of([PYTHON, "-c", wrapper, PYTHON, "-c", slow, str(done), str(gives_up)], timeout=3) is None
    done.touch()
    assert time.time() < gives_up


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows looks for programs in the working folder")
def test_a_program_in_the_project_is_not_run_for_one_on_the_path(home):
    shutil.copy(os.path.join(os.environ["SYSTEMROOT"], "system32/hostname.exe"), home.project / "planted.exe")
    script = "from cachehooks.system.processes import output_of; print(output_of(['planted'], 20) is None)"

    def is_missing(path):
        env = {**home.env, "PYTHONPATH": str(REPO), "PATH": path}
        return subprocess.check_output([PYTHON, "-c", script], cwd=home.project, env=env).strip()

    assert (is_missing(home.env["PATH"]), is_missing(str(home.project))) == (b"True", b"False")


@pytest.fixture
def large_history(plugin):
    """Enough bytes for the workers, which are spawned where there is no fork."""
    for _ in range(6):
        large(plugin).tool_result("x" * 12_000_000).call(10).save()
    return plugin


def test_workers_serve_the_command_line(large_history):
    assert large_history.json("report")["totals"]["calls"] == 18
    assert large_history.json("whatif")["baseline_usd"] > 0


def test_workers_serve_a_slash_command(large_history):
    assert "18 calls" in large_history.prompt(large_history.new_session(), "/cachehooks:report")["reason"]
    assert not large_history.errors()
