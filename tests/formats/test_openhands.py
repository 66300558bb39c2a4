import json
import shutil

import pytest

from tests.formats.coding_agents import only_run, opened, said, statuses, written
from tests.support import FIXTURES, runs_in, write_lines

FOLDER = FIXTURES / "formats" / "openhands"
EVENTS = json.loads((FOLDER / "exported.json").read_text())


def test_results_follow_their_cause_and_a_response_is_paid_for_once():
    run = only_run(FOLDER / "exported.json")
    tests, edit = run.calls[:2]
    assert (tests.name, tests.result, tests.status) == ("pytest", "1 failed", "error")
    assert (edit.arguments["old_str"], edit.status, edit.turn) == ("a", "error", tests.turn)
    assert said(run, "event") == ["Missing required argument."]
    assert (run.tokens, run.answer.text) == (220, "The rate is ten per cent.")


def test_a_delegate_nests_under_its_call():
    delegate, browse = only_run(FOLDER / "exported.json").calls[2:]
    assert (delegate.agent, delegate.depth, delegate.answered) == ("main", 0, True)
    assert (browse.agent, browse.depth, browse.result) == ("BrowsingAgent", 1, "Ten per cent.")


def test_pairs_flattened_events_and_a_crash():
    runs = opened(FOLDER / "output.jsonl")
    pairs, flat, crashed = runs["pairs"], runs["shop-7"], runs["crashed"]
    assert (statuses(pairs), pairs.outcome, pairs.cost) == ([("grep", "empty")], "fail", 0.5)
    assert (statuses(flat), flat.outcome, flat.answer.text) == ([("touch", "ok")], "pass", "Made.")
    assert (crashed.error, crashed.outcome) == ("The sandbox did not start.", None)


def test_a_conversation_folder_is_one_run_with_its_sub_agents():
    run = only_run(FOLDER / "conversation")
    steps = [(call.name, call.agent, call.depth) for call in run.calls]
    assert steps == [("task", "main", 0), ("ls", "explorer", 1)]
    assert run.calls[1].arguments == {"command": "ls"}
    assert (run.tokens, run.agent_tokens) == (150, {"main": 100, "explorer": 50})
    assert (run.answer.text, said(run, "result")) == ("It is in basket.py.", [])


def test_the_events_folder_alone_is_the_same_run():
    whole = only_run(FOLDER / "conversation")
    assert only_run(FOLDER / "conversation" / "events").digest == whole.digest


def test_numbered_event_files_are_ordered_by_number(tmp_path):
    for event in EVENTS:
        written(tmp_path / "events" / f"{event['id']}.json", event)
    written(tmp_path / "event_cache" / "0-5.json", EVENTS[:5])
    assert only_run(tmp_path).digest == only_run(FOLDER / "exported.json").digest


def test_a_conversation_that_ends_in_an_error_has_crashed(tmp_path):
    folder = shutil.copytree(FOLDER / "conversation", tmp_path / "one")
    error = {"kind": "ConversationErrorEvent", "source": "environment", "code": "E", "detail": "x"}
    written(folder / "events" / "event-00005-z.json", error)
    assert only_run(folder).error == "E: x"


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({"test_result": {"git_patch": "diff"}}, None),
        ({"test_result": {"score": True}}, "pass"),
        ({"test_result": {"reward": 0.5}}, "fail"),
        ({"test_result": {}, "report": {"resolved": True}}, "pass"),
        ({"correct": False}, "fail"),
    ],
)
def test_each_benchmark_has_its_own_place_for_the_grade(tmp_path, fields, outcome):
    path = write_lines(tmp_path / "output.jsonl", [{"id": 1, "history": EVENTS, **fields}])
    assert only_run(path).outcome == outcome


def test_an_evaluation_beside_the_output_grades_it_and_attempts_are_not_listed(tmp_path):
    line = {"instance_id": "a", "history": EVENTS, "test_result": {}}
    write_lines(tmp_path / "output.jsonl", [line])
    write_lines(tmp_path / "output.critic_attempt_1.jsonl", [{**line, "history": EVENTS[:5]}])
    graded = {"instance_id": "a", "history": None, "test_result": {"report": {"resolved": True}}}
    write_lines(tmp_path / "output.swebench_eval.jsonl", [graded])
    assert only_run(tmp_path).outcome == "pass"


def test_a_training_example_with_a_history_is_not_claimed(tmp_path):
    example = {"instruction": "Add.", "output": "3", "history": []}
    assert runs_in(written(tmp_path / "train.json", example)) == []
