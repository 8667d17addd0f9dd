import os

import pytest

from tests.support.plugin import copy_plugin

if not os.environ.get("CACHEHOOKS_TOOLS") or os.name == "nt":
    collect_ignore_glob = ["test_*.py"]  # they need the clients that `make test` installs, and a POSIX terminal


@pytest.fixture(scope="session")
def plugin_source(tmp_path_factory):
    from tests.e2e.harness.network import keep_loopback_only

    keep_loopback_only()
    return copy_plugin(tmp_path_factory.mktemp("plugin"))


@pytest.fixture
def bare_sandbox(tmp_path, plugin_source):
    """Makes sandboxes without the plugin."""
    from tests.e2e.harness.sandbox import NEW, Sandbox

    made = []

    def make(version=NEW, name="s"):
        made.append(Sandbox(tmp_path / name, version))
        return made[-1]

    yield make
    for sandbox in made:
        sandbox.close()
    assert [sandbox.errors() for sandbox in made] == [""] * len(made)


@pytest.fixture(params=["2.1.358", "2.1.266"])
def box(request, bare_sandbox, plugin_source, plugin_data):
    """Each client, with the plugin installed."""
    return bare_sandbox(request.param).install(plugin_source, plugin_data)


@pytest.fixture
def new_box(bare_sandbox, plugin_source, plugin_data):
    return bare_sandbox().install(plugin_source, plugin_data)
