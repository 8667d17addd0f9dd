"""The last release, and the files that it stored."""

from tests.support.plugin import REPO

COMMIT, VERSION = "a75ab8c", "0.1.0"
FIXTURE = REPO / "tests/fixtures" / VERSION
FIXTURE_ROOT = "/home/dev"  # stands for the folder in which it was made
USERS_FILES = ("config.toml", "fingerprints/*/*", "receipts/*/*", "statusline/before.json")
