import pytest

from cachehooks.settings.load import load
from cachehooks.settings.schema import KeepWarm, Settings, Warn


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        ('[warn]\nmin_usd = "lots"', "warn.min_usd"),
        ("[warn]\nmin_usd = -1", "warn.min_usd"),
        ("[warn]\nmin_usd = nan", "warn.min_usd"),
        ("[warn]\nmin_usd = true", "warn.min_usd"),
        ("[warn]\nmin_used = 1", "warn.min_used"),
        ('[guard]\nmode = "sk-secret"', "guard.mode"),
        ("guard = 3", "guard"),
        ('guard = ["off"]', "guard should be a table"),
        ("[trim]\nkeep_tokens = 0.5", "trim.keep_tokens should be a whole number"),
        ("[prices]\nm = 3", "prices.m"),
        ("[wran]\nx = 1", "wran"),
        ("[prices.m]\ninput = 1", "prices.m.output"),
        ("[bounded_history]\nlow_tokens = 900_000", "low_tokens"),
        ("[warn]\nmin_usd = ", "line 2"),
    ],
)
def test_a_bad_setting_is_named_and_its_default_used(home, toml, named):
    home.settings(toml + "\n")
    loaded = load()
    assert loaded.settings == Settings()
    assert named in loaded.complaint and "secret" not in loaded.complaint and "\n" not in loaded.complaint


def test_good_keys_stand_beside_a_bad_one(home):
    home.settings('[guard]\nmode = "off"\nmin_usd = []\n')
    assert load().settings.guard == ("off", 1.0, 200_000)


def test_spellings_that_leave_no_doubt(home):
    home.settings('[warn]\nmin_tokens = 1e5\nmin_usd = 1\n[trim]\nkeep_tokens = "20k"\n[keep_warm]\nenabled = "yes"\n')
    assert load() == (Settings(warn=Warn(min_usd=1), keep_warm=KeepWarm(enabled=True)), [])


def test_a_file_from_a_windows_editor(home):
    home.state.mkdir()
    (home.state / "config.toml").write_bytes("\ufeff# 注\r\n\r\n[warn]\r\nmin_usd = 2\r\n".encode())
    assert (load().settings.warn.min_usd, load().problems) == (2, [])


def test_a_change_is_noticed_and_a_damaged_stored_result_is_redone(home):
    for amount in (2, 3):
        home.settings(f"[warn]\nmin_usd = {amount}")
        assert load().settings.warn.min_usd == amount
    (stored,) = home.state.glob("index/settings-*")
    stored.write_bytes(stored.read_bytes()[:-20])
    assert load().settings.warn.min_usd == 3
