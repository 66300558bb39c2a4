"""Walking the span tree: one thread for the run, and one more for each sub-agent."""

from dataclasses import dataclass, field
from typing import Any

from tracelens.formats import values
from tracelens.formats.dialects import gemini
from tracelens.formats.dialects.agents import MAIN, hand_off
from tracelens.formats.dialects.declared import declared
from tracelens.formats.spans import payloads
from tracelens.formats.spans.conversation import Conversation
from tracelens.formats.spans.excerpt import Excerpt, result_in
from tracelens.formats.spans.ledger import plain_name
from tracelens.formats.spans.span import Span
from tracelens.formats.spans.tree import acts_of, descendants
from tracelens.model import Call, Message, Role, Usage
from tracelens.text.jsonio import as_text, embedded

NOT_RECORDED = "The model's messages were not recorded."


@dataclass
class _Shared:
    """What all threads of a trace keep together."""

    conversations: list[Conversation] = field(default_factory=list)
    traced_tools: set[str] = field(default_factory=set)
    responses: dict[str | None, Span] = field(default_factory=dict)
    open_calls: list[Call] = field(default_factory=list)
    """Requests since which no model was called."""
    passed_calls: list[Call] = field(default_factory=list)


def transcript_of(whole: Span) -> Conversation:
    shared = _Shared()
    thread = _Thread(MAIN, shared)
    thread.visit(whole)
    # Without a span or a tool message, a call is unanswered only if the trace would have shown one.
    repeated = {call for told in shared.conversations for call in told.repeated_unanswered}
    for call in shared.passed_calls:
        if not (call.answered or call in repeated or plain_name(call.tool) in shared.traced_tools):
            thread.into.answer(call, None)
    return thread.into


class _Thread:
    def __init__(self, agent: str, shared: _Shared, caller: Conversation | None = None) -> None:
        self.into = Conversation(agent, caller)
        self.default_agent = agent
        self.shared = shared
        self.last_act: Span | None = None
        self.said_not_recorded = False
        self.framed = False
        """Whether a span above has already given the question, and will give the answer."""
        self.resumes_after = 0.0
        """When the agent whose span this is last acts."""
        shared.conversations.append(self.into)

    def visit(self, span: Span) -> None:
        if span.kind == "model":
            self._model(span)
        elif span.kind == "tool" or self._is_unmarked_tool(span):
            self._tool(span)
        elif span.kind == "agent" and self.last_act and (span.start or 0) < self.resumes_after:
            self._nest(None, [span], span.agent or MAIN)
        elif span.kind == "retriever":
            self._retrieval(span)
        else:
            self._container(span)

    def _visit_children(self, span: Span) -> None:
        for child in span.children:
            self.visit(child)

    def _act(self, span: Span) -> None:
        agent = span.agent or self.default_agent
        if self.last_act is None:
            self.into.agent = agent
        hand_off(self.into, agent)
        self.last_act = span

    def _model(self, span: Span) -> None:
        first = self.shared.responses.setdefault(span.response_id, span)
        is_copy = span.response_id and first is not span and (span.start or 0) < (first.end or 0)
        if not is_copy:
            self._act(span)
            prompt, reply = _excerpt(span.input, "user", span.output), _excerpt(span.output)
            self.into.add_history(prompt)
            self.into.model = self.into.model or span.model or reply.model
            self._reply(reply, _usage_of(span, reply))
            if span.error:
                self.into.say("event", f"The model call failed: {span.error}")
            elif not reply.steps and span.output is None and not self.said_not_recorded:
                self.said_not_recorded = True
                self.into.say("event", NOT_RECORDED)
        self._visit_children(span)

    def _reply(self, reply: Excerpt, usage: Usage | None) -> None:
        known = len(self.into.steps)
        self.into.add_reply(reply, usage)
        self.shared.passed_calls += self.shared.open_calls
        self.shared.open_calls = [s for s in self.into.steps[known:] if isinstance(s, Call)]

    def _is_unmarked_tool(self, span: Span) -> bool:
        """Older tracers give a tool's span no kind, and a sub-agent's span may stand for its call."""
        name = span.agent if span.kind == "agent" else span.name
        if not name or not self.into.ledger.awaits(name):
            return False
        return not any(
            inner.kind == "tool" and plain_name(inner.name) == plain_name(name)
            for inner in descendants(span)
        )

    def _tool(self, span: Span) -> None:
        result = result_in(span.output)
        name = (span.agent if span.kind == "agent" else None) or span.name
        arguments = payloads.arguments_in(span.input)
        told = Excerpt(
            payloads.messages_in(arguments, "user") if isinstance(arguments, list) else []
        )
        run = next((step for step in told.steps if isinstance(step, Call)), None)
        run = run or told.call(name, arguments, span.call_id or result.id)
        call = self.into.ledger.request_of(run) or self._unrequested(run, span)
        self.shared.traced_tools.add(plain_name(call.tool))
        facts = result.facts | declared(span.metadata) | {"seconds": span.seconds}
        if span.error:
            facts["status"] = "error"
        if span.end is not None or span.start is None or span.error or result.text is not None:
            self.into.answer(call, result.text or span.error or result.text, **facts)
        else:
            self.into.repeated_unanswered.add(call)
        if span.kind == "agent":
            self._nest(call, [span], name)
        elif any(acts_of(span)):
            delegate = values.dig(call.arguments, "subagent_type")
            thinks = any(inner.kind != "tool" for inner in acts_of(span))
            for inner in acts_of(span) if delegate else ():
                _rename(inner, str(delegate))
            self._nest(call, span.children, call.tool if thinks else call.agent or MAIN)
        else:
            self._spend(span)

    def _unrequested(self, run: Call, span: Span) -> Call:
        """A call that no recorded reply asked for."""
        last = self.last_act
        if last is None or (last.kind != "model" and (span.start or 0) >= (last.end or 0)):
            self.into.turn()
        if span.agent or last is None:
            self._act(span)
        self.last_act = span
        call = self.into.call(run.tool, run.arguments, run.id)
        self.into.ledger.add(call, requested=False, awaits_span=False)
        return call

    def _nest(self, call: Call | None, spans: list[Span], agent: str) -> None:
        thread = _Thread(agent, self.shared, self.into)
        for span in spans:
            thread.visit(span)
        if call or thread.into.steps:
            self.into.nest(call, thread.into)
        self.into.model = self.into.model or thread.into.model

    def _retrieval(self, span: Span) -> None:
        if not any(inner.kind == "retriever" for inner in descendants(span)):
            found = embedded(span.output)
            documents = values.dig(found, "documents") or found
            listed = [documents] if documents and not isinstance(documents, list) else documents
            lines = [f"Retrieval: {payloads.text_in(span.input, 'user') or span.name}"]
            lines += map(_document_text, listed or [])
            self.into.say("event", "\n\n".join([*lines, *filter(None, [span.error])]))
        self._visit_children(span)

    def _container(self, span: Span) -> None:
        """A chain or an agent. Its own input and output count where no model call gives them."""
        framed, resumes_after = self.framed, self.resumes_after
        frames = not framed and (span.input is not None or span.output is not None)
        self.framed = framed or frames
        if span.kind == "agent":
            own = [act.start or 0 for act in acts_of(span) if act.kind != "agent"]
            self.resumes_after = max(own, default=resumes_after)
        if not frames and span.kind != "agent":
            self._visit_children(span)
        elif _has_voice(span):
            if frames and not any(act.input for act in _speakers(span)):
                self.into.add_history(_excerpt(span.input, "user"))
            self._visit_children(span)
            self._conclude(span, frames)
        else:
            self._speak_for(span)
        self._spend(span)
        self.framed, self.resumes_after = framed, resumes_after

    def _speak_for(self, span: Span) -> None:
        if span.kind == "agent" and (span.output is not None or any(acts_of(span))):
            self._act(span)
        self.into.model = self.into.model or span.model
        self.into.add_history(_excerpt(span.input, "user"))
        reply = _excerpt(span.output)
        if has_calls := any(isinstance(step, Call) for step in reply.steps):
            self._reply(reply, None)
            self.said_not_recorded = True
        self._visit_children(span)
        if not has_calls and reply.steps and not self._just_said(reply):
            self._reply(reply, None)

    def _conclude(self, span: Span, is_outermost: bool) -> None:
        if messages := payloads.messages_in(span.output, "assistant"):
            if not all(call.answered for call in self.shared.open_calls):
                self.into.add_results(Excerpt(messages))
        elif is_outermost and (span.kind == "agent" or isinstance(embedded(span.output), dict)):
            # The last model call may have been a check of the answer, or have asked for a tool.
            words = payloads.words_in(span.output, "assistant")
            answer = Excerpt([{"role": "assistant", "content": words}])
            if answer.steps and not self._just_said(answer):
                self.into.add_reply(answer)

    def _just_said(self, reply: Excerpt) -> bool:
        last, new = self.into.steps[-1:], reply.steps[-1]
        if not (last and isinstance(last[0], Message) and isinstance(new, Message)):
            return False
        shorter, longer = sorted((plain_name(last[0].text), plain_name(new.text)), key=len)
        return last[0].role == "assistant" and shorter in longer

    def _spend(self, span: Span) -> None:
        """A span's usage is the sum of that of the spans under it, where they have any."""
        if span.usage != Usage() and not any(s.usage.tokens for s in descendants(span)):
            self.into.spend(span.usage)


def _excerpt(payload: Any, role: Role = "assistant", response: Any = None) -> Excerpt:
    messages = payloads.messages_in(payload, role)
    if not messages and (text := payloads.text_in(payload, role)):
        messages = [{"role": role, "content": text}]
    if role == "user" and not any(message.get("role") == "system" for message in messages):
        # A response of OpenAI's repeats the instructions, and may be the only place that has them.
        echoed = response if values.dig(embedded(response), "object") == "response" else None
        messages = (payloads.system_in(payload) or payloads.system_in(echoed)) + messages
    return Excerpt(messages)


def _usage_of(span: Span, reply: Excerpt) -> Usage:
    """As the span gives it, or else the response. `_spend` then knows that it was counted."""
    if span.usage.tokens is None:
        response = values.mapping(embedded(span.output))
        counts = values.first_of(response, "usage_metadata", "usage")
        found = [values.usage(counts), gemini.usage_of(response), reply.usage]
        found.append(values.usage(values.dig(response, "llm_output", "token_usage")))
        cost = span.usage.cost
        span.usage = next((usage for usage in found if usage.tokens is not None), span.usage)
        span.usage.cost = cost or span.usage.cost
    return span.usage


def _speakers(span: Span) -> list[Span]:
    """The model calls and agents under a span, other than those that its tools started."""
    acts = [act for act in acts_of(span) if act.kind != "tool"]
    return acts + [inner for act in acts if act.kind == "agent" for inner in _speakers(act)]


def _has_voice(span: Span) -> bool:
    return any(speaker.output is not None for speaker in _speakers(span))


def _rename(span: Span, agent: str) -> None:
    """The call that starts a sub-agent says better than its span which one it is."""
    span.agent = agent
    for act in acts_of(span) if span.kind == "agent" else ():
        if act.kind != "agent":
            act.agent = agent


def _document_text(document: Any) -> str:
    fields = values.mapping(values.dig(document, "kwargs") or document)
    return as_text(values.first_of(fields, "page_content", "content", "text") or document)
