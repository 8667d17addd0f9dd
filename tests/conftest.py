import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.plugin import Home, Plugin, install_libraries

settings.register_profile(
    "seeded", derandomize=True, max_examples=80, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

NEED_A_SHELL = (  # Wine runs none
    "test_a_missing_plugin_folder_does_not_exit_2",
    "test_a_launcher_that_calls_itself_is_mended_at_the_next_start",
)


def pytest_addoption(parser):
    parser.addoption("--walk-prompts", type=int, default=100, help="how long the random walk in the real clients is")
    parser.addoption("--walk-seed", type=int, default=0)


def pytest_collection_modifyitems(items):
    for item in items:
        if getattr(item, "originalname", "") in NEED_A_SHELL and not shutil.which("sh"):
            item.add_marker(pytest.mark.skip(reason="sh is not installed"))


@pytest.fixture(autouse=True)
def away_from_the_real_home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("CLAUDE", "ANTHROPIC", "AI_AGENT", "DISABLE_"))]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "config"))


@pytest.fixture(scope="session")
def plugin_data(tmp_path_factory):
    return install_libraries(tmp_path_factory.mktemp("install"))


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.fixture
def plugin(tmp_path, plugin_data):
    plugin = Plugin(tmp_path, plugin_data)
    yield plugin
    plugin.close()


@pytest.fixture(scope="session")
def corpus():
    """A folder with `projects/` and `expected.json`."""
    if not os.environ.get("CACHEHOOKS_CORPUS"):
        pytest.skip("CACHEHOOKS_CORPUS is not set")
    return Path(os.environ["CACHEHOOKS_CORPUS"])
