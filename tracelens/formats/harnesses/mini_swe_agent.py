"""mini-swe-agent trajectories: commands in fenced text, as tool calls or as Responses items."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tracelens.formats import values
from tracelens.formats.base import FileFormat, RecordFormat, Unreadable
from tracelens.formats.content import content_text
from tracelens.formats.dialects import openai_chat, openai_responses
from tracelens.formats.harnesses.naming import fingerprint_of, stem_of
from tracelens.formats.harnesses.shell_output import outcome_facts, unwrapped
from tracelens.formats.run_record import run_of
from tracelens.formats.source import Source
from tracelens.formats.transcript import Transcript
from tracelens.model import Call, Run

_NAME = "mini-swe-agent"
_ACTIONS = [
    re.compile(r"```mswea_bash_command\s*\n(.*?)\n```", re.DOTALL),
    re.compile(r"<(?:mswea_)?bash_(?:command|code)>(.*?)</(?:mswea_)?bash_\w+>", re.DOTALL),
    re.compile(r"```bash\s*\n(.*?)\n```", re.DOTALL),
]
_SUBMIT = re.compile(r"COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|M[A-Z]+_SWE_AGENT_FINAL_OUTPUT")
_TIMED_OUT = re.compile(r"The last command <command>.*</command> timed out", re.DOTALL)
_ORDERLY_ENDS = (None, "Submitted", "LimitsExceeded", "TimeExceeded")
_SETTINGS = {
    "harness": ("mini_version",),
    "temperature": ("config", "model", "model_kwargs", "temperature"),
    "step_limit": ("config", "agent", "step_limit"),
}


class MiniSweAgent(RecordFormat):
    name = _NAME

    def matches(self, record: dict[str, Any]) -> bool:
        if "trajectory_format" in record:
            return str(record["trajectory_format"]).startswith(_NAME)
        messages = record.get("messages")
        return isinstance(messages, list) and (
            "exit_status" in values.mapping(record.get("info"))
            or any(map(_has_return_code, values.objects(messages[2:4])))
        )

    def read(self, part: dict[str, Any], source: Source) -> Run:
        version = str(part.get("trajectory_format", f"{_NAME}-1"))
        if version.partition(".")[0] != f"{_NAME}-1":
            raise Unreadable(f"unknown version of the format: {version}")
        info, messages = values.mapping(part.get("info")), values.objects(part.get("messages"))
        instance = part.get("instance_id") or info.get("instance_id")
        fields = {
            "id": instance,
            "task": instance,
            "passed": part.get("resolved", info.get("resolved")),
            "model": values.dig(info, "config", "model", "model_name"),
            **{k: v for k, v in part.items() if k not in ("info", "trajectory_format")},
        }
        run = run_of(fields, messages, _transcript_of(messages), source)
        run.record, run.tools_on_offer = part, True
        if not run.id and (stem := stem_of(source)).endswith(".traj"):
            run.id = stem.removesuffix(".traj")
        run.fingerprint |= fingerprint_of(info, _SETTINGS)
        cost = values.number(values.dig(info, "model_stats", "instance_cost"))
        run.usage.cost = cost or run.usage.cost or None
        if times := [time for message in messages for time in _times_of(message)]:
            run.started, run.seconds = min(times), max(times) - min(times) or None
        _read_ending(info, messages[-1] if messages else {}, run)
        return run


class MiniSweAgentMessages(FileFormat):
    """The simplest trajectories are a bare list of messages."""

    name = _NAME

    def matches(self, source: Source) -> bool:
        prompts = (_text(message) for message in source.head[:2] if "role" in message)
        return any(map(_has_return_code, source.head)) or any(map(_SUBMIT.search, prompts))

    def scan(self, source: Source) -> Iterator[tuple[Any, Run]]:
        messages = list(source.objects())
        run = MiniSweAgent().read({"messages": messages}, source)
        run.record = messages
        yield None, run


def _text(message: dict[str, Any]) -> str:
    return content_text(values.first_of(message, "content", "output")) or ""


def _has_return_code(message: dict[str, Any]) -> bool:
    return message.get("role") in ("user", "tool") and _text(message).startswith("<returncode>")


def _times_of(message: dict[str, Any]) -> Iterator[float]:
    extra = message.get("extra")
    stamps = (
        values.dig(extra, "response", "created"),
        values.dig(extra, "timestamp") or message.get("timestamp"),
    )
    return filter(None, map(values.moment, stamps))


def _read_ending(info: dict[str, Any], last: dict[str, Any], run: Run) -> None:
    ending = values.mapping(last.get("extra")) | {key: info[key] for key in info if info[key]}
    status = values.text(ending.get("exit_status"))
    if status:
        run.metadata["exit_status"] = status
    if status not in _ORDERLY_ENDS:
        # Version 1 keeps an exception's message where the patch would be.
        detail = values.text(ending.get("exception_str") or ending.get("submission"))
        run.error = f"{status}: {detail}" if detail else status


def _transcript_of(messages: list[dict[str, Any]]) -> Transcript:
    into = Transcript()
    started, asked = False, None
    for message in messages:
        role, extra = message.get("role"), values.mapping(message.get("extra"))
        response = values.mapping(extra.get("response")) or message
        usage = replace(values.usage(response.get("usage")), cost=values.number(extra.get("cost")))
        into.model = into.model or values.text(response.get("model"))
        if role == "assistant" or isinstance(message.get("output"), list):
            into.turn(usage)
            started, asked = True, _read_reply(message, into)
            continue
        into.spend(usage)  # A reply that could not be parsed is paid for, but not kept.
        text, facts = _text(message), _result_facts(message)
        ran = facts["exit_code"] is not None or facts["status"] is not None
        if role == "tool" or openai_responses.is_output(message):
            into.result(text, values.first_of(message, "tool_call_id", "call_id"), **facts)
        elif role == "exit":
            into.say("event", "\n".join(dict.fromkeys((extra.get("exit_status") or "", text))))
        elif asked and (ran or message is not messages[-1]):
            into.answer(asked, text, **facts)
        else:
            into.say("system" if role == "system" else "event" if started else "user", text)
        asked = None
    return into


def _read_reply(message: dict[str, Any], into: Transcript) -> Call | None:
    """Gives the call that was written as text, whose result is the next message."""
    if isinstance(message.get("output"), list):
        for item in values.objects(message["output"]):
            openai_responses.read_item(item, into)
        return None
    text = _text(message)
    into.say("reasoning", content_text(message.get("reasoning_content")))
    if openai_chat.claims(message):
        into.say("assistant", text)
        openai_chat.read_calls(message, into)
        return None
    blocks = next(filter(None, (list(pattern.finditer(text)) for pattern in _ACTIONS)), [])
    parsed = [a.get("command") for a in values.objects(values.dig(message, "extra", "actions"))]
    commands = parsed or [block[1].strip() for block in blocks]
    if len(commands) != 1:
        into.say("assistant", text)
        return None
    into.say("assistant", text.replace(blocks[0][0], "").strip() if len(blocks) == 1 else text)
    return into.call("bash", {"command": commands[0]})


def _result_facts(message: dict[str, Any]) -> dict[str, Any]:
    extra = values.mapping(message.get("extra"))
    if "returncode" in extra:
        output, exception = extra.get("raw_output"), extra.get("exception_info")
        return outcome_facts(output, extra["returncode"], exception)
    text = _text(message)
    return outcome_facts(None, None, text) if _TIMED_OUT.match(text) else unwrapped(text)
