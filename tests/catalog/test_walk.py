import os

import pytest

import tracelens
from tests.reviewing import causes
from tests.support import record, write_lines

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")


def found(*paths):
    with tracelens.open(*paths) as workspace:
        return [run.id for run in workspace.summaries()], causes(workspace)


def put(folder, *names):
    for name in names:
        write_lines(folder / name, [record(name)])


def test_runs_come_by_path_and_each_file_once(tmp_path):
    put(tmp_path, "b.jsonl", "a/z.TXT", "c")
    assert found(tmp_path / "c", tmp_path, tmp_path / "a") == (["a/z.TXT", "b.jsonl", "c"], [])


def test_folders_of_tools_are_read_only_when_named(tmp_path):
    put(tmp_path, "a.json", "node_modules/b.json", "env/c.json", ".git/d", ".tracelens/e.json")
    (tmp_path / "env" / "pyvenv.cfg").touch()
    assert found(tmp_path) == (["a.json"], [])
    assert found(tmp_path / "node_modules")[0] == ["node_modules/b.json"]


@posix_only
def test_loops_pipes_and_dead_links_cost_nothing(tmp_path):
    put(tmp_path, "runs/a.json", "outside.json")
    runs = tmp_path / "runs"
    os.mkfifo(runs / "pipe.csv")
    for name, target in {"self": ".", "up": "..", "loop": "loop", "dead.json": "gone"}.items():
        (runs / name).symlink_to(target)
    ids, warned = found(runs)
    assert (ids, len(warned)) == (["runs/a.json"], 2)
    assert found(runs / "a.json") == (["runs/a.json"], [])
    with pytest.raises(tracelens.TracelensError, match="pipe"):
        found(runs / "pipe.csv")


@posix_only
def test_a_folder_goes_by_its_own_name_and_not_by_a_link_s(tmp_path):
    put(tmp_path, "monday/runs.jsonl")
    (tmp_path / "latest").symlink_to("monday")
    with tracelens.open(tmp_path) as workspace:
        assert [run.experiment for run in workspace.summaries()] == ["monday"]


@posix_only
def test_links_to_places_that_are_not_walked_are_followed(tmp_path):
    put(tmp_path, "elsewhere/a.json", "runs/.git/annex/b.json")
    (tmp_path / "runs" / "a").symlink_to("../elsewhere")
    (tmp_path / "runs" / "b.json").symlink_to(".git/annex/b.json")
    assert len(found(tmp_path / "runs")[0]) == 2


def test_a_folder_that_cannot_be_listed_is_a_warning(tmp_path, monkeypatch):
    put(tmp_path, "locked/a.json", "open/b.json")
    scandir = os.scandir

    def refusing(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert found(tmp_path) == (["open/b.json"], ["cannot be read: Permission denied"])
