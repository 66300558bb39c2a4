"""One exchange, as each library writes it."""

import json

import pytest

from tests.formats.spans.traces import chat, run_of, span, told, tool

ARGUMENTS = {"item": "kettle"}
FUNCTION = {"name": "find_stock", "arguments": json.dumps(ARGUMENTS)}
USER = {"role": "user", "content": "Any kettles?"}
CHAT = {"gen_ai.operation.name": "chat"}
LLM = {"openinference.span.kind": "LLM"}
USE = {"toolUse": {"toolUseId": "c", "name": "find_stock", "input": ARGUMENTS}}

REQUESTS = {
    "numbered keys": {
        "llm.request.type": "chat",
        "gen_ai.prompt.0.role": "user",
        "gen_ai.prompt.0.content": "Any kettles?",
        "gen_ai.completion.0.role": "assistant",
        "gen_ai.completion.0.tool_calls.0.name": "find_stock",
        "gen_ai.completion.0.tool_calls.0.arguments": FUNCTION["arguments"],
    },
    "openinference": {
        **LLM,
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.contents.0.message_content.type": "text",
        "llm.input_messages.0.message.contents.0.message_content.text": "Any kettles?",
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "find_stock",
        "llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments": ARGUMENTS,
    },
    "phoenix, nested": {
        "openinference": {"span": {"kind": "LLM"}},
        "llm": {
            "input_messages": [{"message": USER}],
            "output_messages": [
                {
                    "message.role": "assistant",
                    "message.tool_calls": [{"tool_call": {"function": FUNCTION}}],
                }
            ],
        },
    },
    "openai bodies": {
        **LLM,
        "input.value": json.dumps({"messages": [USER]}),
        "output.value": json.dumps(
            {
                "choices": [
                    {"message": {"role": "assistant", "tool_calls": [{"function": FUNCTION}]}}
                ]
            }
        ),
    },
    "responses bodies": {
        **LLM,
        "input.value": json.dumps({"input": "Any kettles?", "model": "m"}),
        "output.value": json.dumps(
            {"output": [{"type": "function_call", "call_id": "c", **FUNCTION}]}
        ),
    },
    "adk": {
        "gcp.vertex.agent.llm_request": json.dumps(
            {"contents": [{"role": "user", "parts": [{"text": "Any kettles?"}]}]}
        ),
        "gcp.vertex.agent.llm_response": json.dumps(
            {
                "content": {
                    "role": "model",
                    "parts": [{"function_call": {"name": "find_stock", "args": ARGUMENTS}}],
                }
            }
        ),
    },
    "ai sdk": {
        "ai.model.id": "m",
        "ai.prompt.messages": json.dumps([USER]),
        "ai.response.toolCalls": json.dumps(
            [{"toolCallId": "c", "toolName": "find_stock", "args": ARGUMENTS}]
        ),
    },
    "any-agent": {
        "gen_ai.operation.name": "call_llm",
        "gen_ai.input.messages": json.dumps([USER]),
        "gen_ai.output": json.dumps([{"tool.name": "find_stock", "tool.args": ARGUMENTS}]),
    },
    "calls as content": {
        **CHAT,
        "gen_ai.prompt": "Any kettles?",
        "gen_ai.completion.0.role": "assistant",
        "gen_ai.completion.0.content": json.dumps([{"function": FUNCTION}]),
    },
    "flattened chat": {
        **LLM,
        "input.value": json.dumps({"prompts": ["Human: Any kettles?"]}),
        "output.value": json.dumps(
            {
                "generations": [
                    [
                        {
                            "message": {
                                "type": "ai",
                                "content": "",
                                "tool_calls": [{"name": "find_stock", "args": ARGUMENTS}],
                            }
                        }
                    ]
                ]
            }
        ),
    },
}


def assert_is_the_exchange(folder, request):
    run = run_of(folder, request, tool("t", 2, "find_stock", result="4"))
    assert told(run) == ["user: Any kettles?", "find_stock -> 4"]
    assert run.calls[0].arguments == ARGUMENTS


@pytest.mark.parametrize("library", REQUESTS)
def test_messages_in_attributes(tmp_path, library):
    assert_is_the_exchange(tmp_path, span("m", 1, REQUESTS[library]))


def test_messages_in_events(tmp_path):
    events = [
        {"name": "gen_ai.user.message", "attributes": {"content": '[{"text": "Any kettles?"}]'}},
        {"name": "gen_ai.choice", "attributes": {"message": json.dumps([USE])}},
    ]
    assert_is_the_exchange(tmp_path, span("m", 1, CHAT, events=events))


def test_messages_in_log_records(tmp_path):
    def log(name, body):
        pairs = [{"key": key, "value": {"stringValue": value}} for key, value in body.items()]
        ids = {"traceId": "t1", "spanId": "m", "timeUnixNano": "1"}
        return {**ids, "eventName": name, "body": {"kvlistValue": {"values": pairs}}}

    reply = {"message": json.dumps({"content": "Four."})}
    records = [log("gen_ai.user.message", USER), log("gen_ai.choice", reply)]
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}
    assert told(run_of(tmp_path, logs, span("m", 1, CHAT))) == ["user: Any kettles?", "Four."]


def test_a_structured_reply_is_shown_whole(tmp_path):
    reply = json.dumps({"role": "engineer", "answer": "Yes."})
    assert told(run_of(tmp_path, span("m", 1, {**LLM, "output.value": reply}))) == [reply]


def test_numbered_messages_sort_as_numbers(tmp_path):
    attributes = dict(CHAT)
    for number in sorted(range(12), key=str):
        attributes[f"gen_ai.prompt.{number}.role"] = "user"
        attributes[f"gen_ai.prompt.{number}.content"] = f"line {number}"
    assert told(run_of(tmp_path, span("m", 1, attributes)))[:12] == [
        f"user: line {n}" for n in range(12)
    ]


MESSAGE = {"type": "tool", "content": "4", "tool_call_id": "c"}


@pytest.mark.parametrize(
    ("result", "text", "status"),
    [
        ({"output": MESSAGE}, "4", "ok"),
        ({"update": {"messages": [MESSAGE]}}, "4", "ok"),
        (MESSAGE | {"status": "error"}, "4", "error"),
        ({"content": [{"type": "text", "text": "4"}], "isError": True}, "4", "error"),
        ({"id": "c", "name": "find_stock", "response": []}, "[]", "empty"),
        ([{"text": "4"}], "4", "ok"),
        ([USER, USER], json.dumps([USER, USER]), "ok"),
        ([{"type": "file", "name": "a.txt"}], '[{"type": "file", "name": "a.txt"}]', "ok"),
        ([{"type": "text", "name": "title"}], '[{"type": "text", "name": "title"}]', "ok"),
        (0, "0", "ok"),
    ],
)
def test_results_lose_their_wrappers_and_nothing_else(tmp_path, result, text, status):
    (call,) = run_of(tmp_path, tool("t", 1, "find_stock", result=json.dumps(result))).calls
    assert (call.result, call.status) == (text, status)


def test_retrieval_is_shown_but_is_no_call(tmp_path):
    attributes = {
        "openinference.span.kind": "RETRIEVER",
        "input.value": "kettles",
        "retrieval.documents.0.document.content": "Four in stock.",
    }
    assert told(run_of(tmp_path, span("r", 1, attributes))) == [
        "event: Retrieval: kettles\n\nFour in stock."
    ]


def test_content_that_aws_moved_to_the_body_of_an_event_or_a_log_record(tmp_path):
    def body(asked, replied):
        sides = {"input": ("user", asked), "output": ("assistant", replied)}
        return {key: {"messages": [{"role": r, "content": c}]} for key, (r, c) in sides.items()}

    log = {"traceId": "t1", "spanId": "m", "timeUnixNano": 1, "attributes": {"event.name": "sdk"}}
    log["body"] = body({"content": '[{"text": "Tide?"}]'}, {"message": '[{"text": "Looking."}]'})
    events = [{"event_name": "sdk", "body": body('{"port": "Hull"}', "At six")}]
    run = run_of(tmp_path, chat("m", 0), log, tool("c", 1, "tides", span_events=events))
    assert told(run) == ["user: Tide?", "Looking.", "tides -> At six"]
    assert run.calls[0].arguments == {"port": "Hull"}


@pytest.mark.parametrize(("cached", "tokens"), [(900, 1000), (60, 100)])
def test_cached_tokens_are_added_where_the_input_cannot_include_them(cached, tokens, tmp_path):
    more = {"llm.token_count.prompt_details.cache_read": cached}
    assert run_of(tmp_path, chat("m", 0, more=more)).tokens == tokens
