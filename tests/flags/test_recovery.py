import pytest

from tests.support import record, runs_in, write_lines
from tracelens.config import Config
from tracelens.flags import examine


@pytest.mark.parametrize(
    ("failed", "then", "recovered"),
    [
        ("update_booking", "update_booking", True),
        ("update_booking_flights", "update_booking", True),
        ("edit_file", "write_file", True),
        ("update_booking", "cancel_booking", False),
        ("cancel_booking", "send_voucher", False),
    ],
)
def test_only_an_action_of_the_same_kind_makes_up_for_one(tmp_path, failed, then, recovered):
    subject = {"id": "QX417"}
    calls = [(failed, subject, "Error: refused"), (then, subject, "Done")]
    (run,) = runs_in(write_lines(tmp_path / "r.jsonl", [record("r", *calls)]))
    examine(run, Config())
    assert run.calls[0].recovered is recovered
