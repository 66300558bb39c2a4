from dataclasses import replace

import pytest

from tracelens.errors import TracelensError
from tracelens.labels import Store
from tracelens.labels.verdicts import Judgement, JudgeVersion

VERSION = JudgeVersion(criterion="outcome", model="lab/small", prompt="Right?", settings={"t": 0.0})


def verdicts_in(folder, *others):
    return Store(folder, [folder, *others]).verdicts


@pytest.mark.parametrize(
    "change",
    [{"model": "big"}, {"prompt": "Sure?"}, {"settings": {"t": 1}}, {"examples": ("d1",)}],
)
def test_any_change_but_the_name_makes_a_new_version(change):
    assert replace(VERSION, **change).id != VERSION.id == replace(VERSION, name="first").id


def test_verdicts_come_back_as_grades_under_the_newest_name(tmp_path):
    verdicts = verdicts_in(tmp_path)
    first = verdicts.register(VERSION, "a")
    verdicts.save([Judgement(digest="d", version=first.id, verdict="fail", reason="No.")], "a")
    assert [g.grader for g in verdicts.grades("d")] == [f"small-{VERSION.id[:6]}"]
    verdicts.register(replace(VERSION, name="terse"), "a")
    assert verdicts.register(VERSION, "a") == replace(first, name="terse")
    (grade,) = verdicts_in(tmp_path).grades("d")
    assert (grade.grader, grade.verdict, grade.origin) == ("terse", "fail", "judge")


def test_an_unreadable_reply_is_kept_and_never_hides_a_verdict(tmp_path):
    verdicts = verdicts_in(tmp_path)
    unread = Judgement(digest="d", version=verdicts.register(VERSION, "a").id, verdict=None)
    verdicts.save([replace(unread, reply="Hmm")], "a")
    assert verdicts.judgement("d", VERSION.id).reply == "Hmm"
    assert verdicts.grades("d")[0].verdict == "unknown"
    verdicts.save([replace(unread, verdict="pass", cut=True), unread], "a")
    assert verdicts.grades("d")[0].verdict == "pass"
    assert "shortened" in verdicts.grades("d")[0].reason


def test_no_two_versions_share_a_name(tmp_path):
    clones = [tmp_path / "one", tmp_path / "two"]
    for clone, prompt in zip(clones, "AB", strict=True):
        verdicts_in(clone).register(replace(VERSION, prompt=prompt, name="v1"), "a")
    assert len({version.grader for version in verdicts_in(*clones).versions()}) == 2
    with pytest.raises(TracelensError, match="choose a new name"):
        verdicts_in(clones[0]).register(replace(VERSION, name="v1"), "a")


def test_a_version_looks_at_test_once(tmp_path):
    verdicts = verdicts_in(tmp_path)
    seen = verdicts.register(VERSION, "a")
    verdicts.register(replace(VERSION, prompt="Sure?"), "a")
    for reviewer in "ab":
        verdicts.look_at_test([seen], reviewer)
    assert verdicts_in(tmp_path).looked_at_test("outcome") == [seen]
