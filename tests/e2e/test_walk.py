"""`--walk-prompts 1000` runs the long walk, and `--walk-seed` another one."""

from collections import Counter

import pytest

from tests.e2e.harness.sandbox import NEW, OLD
from tests.e2e.harness.walk import Walk

LONGEST_WALK = 100
CLIENTS = (NEW, OLD, "2.1.357", NEW)


def pytest_generate_tests(metafunc):
    seed, prompts = (metafunc.config.getoption(name) for name in ("walk_seed", "walk_prompts"))
    walks = max(2, -(-prompts // LONGEST_WALK))
    metafunc.parametrize(("seed", "length"), [(seed + number, -(-prompts // walks)) for number in range(walks)])


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_the_clock_is_right_or_unknown(bare_sandbox, plugin_source, plugin_data, seed, length):
    box = bare_sandbox(CLIENTS[seed % len(CLIENTS)]).install(plugin_source, plugin_data)
    prompts = Walk(box, seed).run(length)
    states = Counter(prompt.said["state"] for prompt in prompts)
    known = [prompt for prompt in prompts if prompt.said["state"] != "unknown"]
    worst = max(abs(prompt.said["context_tokens"] / prompt.size - 1) for prompt in known)
    print(f"WALK {seed} {dict(states)} held {sum(prompt.held for prompt in prompts)} worst size {worst:.1%}")
    for number, prompt in enumerate(prompts):
        if prompt.faults or prompt.said["state"] == "unknown":
            print(" ", seed, number, prompt.faults, prompt.after, prompt.said["why_unknown"], prompt.read, prompt.size)
            print("     ", prompt.parting * bool(prompt.faults))
    assert [(prompt.faults, prompt) for prompt in prompts if prompt.faults] == []
    assert states["unknown"] < len(prompts) / 4  # over many walks it is under a tenth
