import json

from tests.formats.coding_agents import said
from tests.support import FIXTURES, exchange, runs_in, write_lines
from tracelens.model.run import digest_of

FOLDER = FIXTURES / "formats" / "tau-bench"
TOOL_CALLING = FOLDER / "tool-calling.json"
REACT = next(FOLDER.glob("react-*"))


def test_a_reused_call_id_keeps_each_result_beside_its_call():
    run, _ = runs_in(TOOL_CALLING)
    assert [(call.tool, call.result) for call in run.calls] == [
        ("find_loan", "L7"),
        ("renew_loan", "Due 3 May"),
    ]


def test_the_task_gives_what_was_expected_and_the_reward_says_what_was_missed():
    run, _ = runs_in(TOOL_CALLING)
    assert run.expected_tools == ["renew_loan"]
    assert run.expected["outputs"] == ["3 May"]
    assert [(grade.criterion, grade.verdict, grade.reason) for grade in run.grades] == [
        ("outcome", "fail", ""),
        ("outputs", "fail", "The user was not told: 3 May"),
    ]


def test_a_crash_keeps_its_recorded_failure():
    _, crashed = runs_in(TOOL_CALLING)
    assert (crashed.id, crashed.error, crashed.outcome) == ("4-1", "Rate limit reached", "fail")


def test_a_text_action_is_a_call_only_if_the_harness_ran_it():
    (run,) = runs_in(REACT)
    assert [(call.tool, call.arguments, call.result) for call in run.calls] == [
        ("find_loan", {"title": "atlas"}, "L7"),
        ("renew_loan", {"loan": "L7"}, ""),
    ]
    assert said(run, "assistant")[0].endswith("Shall I?")
    assert said(run, "reasoning") == ["Find the loan first."]
    assert said(run, "user") == ["Please renew my atlas.", "Yes.", "###STOP###"]
    assert run.answer.text == "It is due on 3 May."


def test_a_closing_text_action_is_a_call_without_a_result(tmp_path):
    traj = [{"role": "assistant", "content": 'Action:\n{"name": "hang_up", "arguments": {}}'}]
    (run,) = runs_in(write_lines(tmp_path / "cut.jsonl", [{"task_id": 1, "traj": traj}]))
    assert [(call.tool, call.answered) for call in run.calls] == [("hang_up", False)]


def test_the_file_name_gives_the_model_but_stays_out_of_the_digest():
    (run,) = runs_in(REACT)
    assert (run.model, run.experiment) == ("owl-7b", "react-owl-7b-0304101500")
    assert run.digest == digest_of(json.loads(REACT.read_text())[0]["traj"], task=4, trial=0)


def test_a_failed_database_check_says_which_changes_differ(tmp_path):
    traj = [
        *exchange("get_order", {"id": 1}, "{}"),
        *exchange("modify_order", {"id": 1, "size": "L"}, "{}"),
        *exchange("refund_order", {"id": 1}, "Error: not allowed"),
        *exchange("cancel_order", {"id": 2}, "{}"),
    ]
    actions = [
        {"name": "modify_order", "kwargs": {"id": 1, "size": "M"}},
        {"name": "refund_order", "kwargs": {"id": 1}},
    ]
    info = {"task": {"actions": actions}, "reward_info": {"info": {"r_actions": 0.0}}}
    result = {"task_id": 1, "reward": 0.0, "traj": traj, "info": info}
    (run,) = runs_in(write_lines(tmp_path / "results.jsonl", [result]))
    assert run.grades[-1].calls == (1, 3)
    assert run.grades[-1].reason == (
        "Call 2, modify_order, differs from the expected one in size. "
        "Call 4, cancel_order, was not expected. An expected refund_order was not made."
    )
