"""Whole screens at 80x24. After a deliberate change: `scripts/test --snapshot-update`."""

import pytest

from tests.tui.user import ENTER, samples, using


@pytest.mark.parametrize(
    ("keys", "words"),
    [("n", "EMPTY"), (f"b{ENTER}", "Run 1 of"), ("2", "gave up"), ("t", "Failure mode")],
    ids=["review", "blind", "failures", "tagging"],
)
async def test_screen(tmp_path, monkeypatch, snapshot, keys, words):
    monkeypatch.chdir(tmp_path)
    async with using(samples(tmp_path), size=(80, 24)) as user:
        await user.type(keys)
        await user.sees(words)
        assert user.screen == snapshot
