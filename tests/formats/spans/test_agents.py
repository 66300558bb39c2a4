import json

import pytest

from tests.formats.spans.traces import agent, asks, chat, run_of, says, span, told, tool

ASK = says("user", "Refund my order.")
DELEGATES = asks(("c1", "consult", {"question": "Is it due?"}))


def lead(*between):
    return (
        agent("lead", 0, 20),
        chat("m1", 1, [ASK], DELEGATES, parent="lead"),
        tool("t", 2, "consult", {"question": "Is it due?"}, "Due.", parent="lead", seconds=6),
        *between,
        chat("m3", 10, [ASK], says("assistant", "Refunded."), parent="lead"),
    )


def clerk(question, parent):
    return (
        agent("clerk", 3, 4, parent=parent),
        chat("m2", 4, [says("user", question)], says("assistant", "Due."), 30, parent="clerk"),
    )


@pytest.mark.parametrize("parent", ["t", None])
def test_a_sub_agent_nests_under_the_call_that_started_it(tmp_path, parent):
    run = run_of(tmp_path, *lead(*clerk("Is it due?", parent)))
    assert told(run) == [
        "user: Refund my order.",
        "lead: consult -> Due.",
        "  user: Is it due?",
        "  clerk: Due.",
        "lead: Refunded.",
    ]
    assert (run.tokens, run.agent_tokens) == (230, {"lead": 200, "clerk": 30})


def test_an_agent_that_merely_runs_meanwhile_is_not_nested(tmp_path):
    run = run_of(tmp_path, *lead(*clerk("Tidy the queue.", None)))
    assert not any(step.depth for step in run.steps)


@pytest.mark.parametrize("parent", ["flow", "triage"])
def test_an_agent_that_takes_over_is_a_hand_off(tmp_path, parent):
    run = run_of(
        tmp_path,
        agent("flow", 0, 9),
        agent("triage", 1, 7, parent="flow"),
        chat("m1", 2, [ASK], asks(("c1", "transfer_to_billing", {})), parent="triage"),
        span("handoff to billing", 3, {"openinference.span.kind": "TOOL"}, parent="triage"),
        agent("billing", 4, 3, parent=parent),
        chat("m2", 5, [ASK], says("assistant", "Refunded."), parent="billing"),
    )
    assert told(run) == [
        "user: Refund my order.",
        "triage: transfer_to_billing -> None",
        "event: Hand-off: triage → billing",
        "billing: Refunded.",
    ]


def test_an_agent_that_reports_back_without_a_call_is_nested(tmp_path):
    run = run_of(
        tmp_path,
        agent("lead", 0, 20),
        chat("m1", 1, [ASK], says("assistant", "Asking."), parent="lead"),
        *clerk("Is it due?", "lead"),
        chat("m3", 10, [ASK], says("assistant", "Refunded."), parent="lead"),
    )
    assert told(run)[2:] == [
        "event: Sub-agent clerk",
        "  user: Is it due?",
        "  clerk: Due.",
        "lead: Refunded.",
    ]


def test_an_agent_without_model_spans_speaks_for_itself(tmp_path):
    own = {
        "input.value": "Refund my order.",
        "output.value": "Refunded.",
        "llm.token_count.prompt": 50,
    }
    run = run_of(
        tmp_path,
        agent("lead", 0, 9, own),
        tool("t", 1, "Agent", {"subagent_type": "clerk"}, "Due.", parent="lead", seconds=4),
        agent("Agent", 2, 2, parent="t"),
        tool("u", 3, "get_order", {"id": 7}, "paid", parent="Agent"),
    )
    assert told(run) == [
        "user: Refund my order.",
        "lead: Agent -> Due.",
        "  clerk: get_order -> paid",
        "lead: Refunded.",
    ]
    assert run.tokens == 50


def test_the_nodes_of_a_graph_are_its_agents(tmp_path):
    def node(id, start, place):
        metadata = {"langgraph_node": "model", "langgraph_checkpoint_ns": place}
        return chat(
            id, start, [ASK], says("assistant", id), more={"metadata": json.dumps(metadata)}
        )

    run = run_of(
        tmp_path, node("Plan.", 1, "planner:1|model:2"), node("Text.", 2, "writer:3|model:4")
    )
    assert told(run)[1:] == ["planner: Plan.", "event: Hand-off: planner → writer", "writer: Text."]


def test_a_lone_agent_is_named_once_and_not_on_each_step(tmp_path):
    run = run_of(tmp_path, *lead())
    assert {step.agent for step in run.steps} == {None}
    assert run.metadata["agent"] == "lead"


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("RunnableAssign<agent_scratchpad>", "AGENT"),
        ("ToolsAgentOutputParser", "AGENT"),
        ("OpenAI._prepare_chat_with_tools", "LLM"),
    ],
)
def test_a_frameworks_own_steps_are_neither_agents_nor_model_calls(name, kind, tmp_path):
    step = span(name, 0, {"openinference.span.kind": kind, "output.value": '{"notes": []}'})
    reply = chat("m", 1, [says("user", "Hi.")], says("assistant", "Hello."))
    assert told(run_of(tmp_path, step, reply)) == ["user: Hi.", "Hello."]
