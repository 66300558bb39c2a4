"""Walking the span tree: one thread for the run, and one more for each sub-agent."""

from dataclasses import dataclass, field
from typing import Any

from tracelens.formats import values
from tracelens.formats.dialects import gemini
from tracelens.formats.dialects.agents import MAIN, hand_off
from tracelens.formats.dialects.declared import declared
from tracelens.formats.spans import payloads
from tracelens.formats.spans.conversation import Conversation
from tracelens.formats.spans.excerpt import Excerpt, excerpt_of, result_in
from tracelens.formats.spans.ledger import plain_name
from tracelens.formats.spans.span import Span
from tracelens.formats.spans.tree import acts_of, descendants, speakers_of
from tracelens.model import Call, Message, Usage
from tracelens.text.jsonio import embedded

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
    thread.tell([whole])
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
        self.requests: list[Call] = []
        """Those of the latest reply."""
        self.said_not_recorded = False
        self.has_voice = False
        """Whether any model call or agent has its reply recorded."""
        self.framed = False
        """Whether a span above has already given the question, and will give the answer."""
        self.resumes_after = 0.0
        """When the agent whose span this is last acts."""
        shared.conversations.append(self.into)

    def tell(self, spans: list[Span]) -> None:
        self.has_voice = _has_voice(Span(children=spans))
        for span in spans:
            self._visit(span)

    def _visit(self, span: Span) -> None:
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
            self._visit(child)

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
            prompt, reply = excerpt_of(span.input, "user", span.output), excerpt_of(span.output)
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
        self.requests = [step for step in self.into.steps[known:] if isinstance(step, Call)]
        self.shared.open_calls = self.requests

    def _is_unmarked_tool(self, span: Span) -> bool:
        """Older tracers give a tool's span no kind; a sub-agent's may stand for its call."""
        name = span.agent if span.kind == "agent" else span.name
        if not any(call.tool == name and not call.answered for call in self.requests):
            return False
        return not any(inner.kind == "tool" and inner.name == name for inner in descendants(span))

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
        facts: dict[str, Any] = result.facts | declared(span.metadata) | {"seconds": span.seconds}
        if span.error:
            facts["status"] = "error"
        if span.end is not None or span.start is None or span.error or result.text is not None:
            self.into.answer(call, result.text or span.error or result.text, **facts)
        else:
            self.into.repeated_unanswered.add(call)
        if span.kind == "agent":
            self._nest(call, [span], name)
        elif any(acts_of(span)):
            thinks = any(inner.kind != "tool" for inner in acts_of(span))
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
        thread.tell(spans)
        if call or thread.into.steps:
            self.into.nest(call, thread.into)
        self.into.model = self.into.model or thread.into.model

    def _retrieval(self, span: Span) -> None:
        if not any(inner.kind == "retriever" for inner in descendants(span)):
            heading = f"Retrieval: {payloads.text_in(span.input, 'user') or span.name}"
            lines = [heading, *payloads.documents_in(span.output), span.error]
            self.into.say("event", "\n\n".join(filter(None, lines)))
        self._visit_children(span)

    def _container(self, span: Span) -> None:
        """A chain or an agent. Its own input and output count where no model call gives them."""
        framed, resumes_after = self.framed, self.resumes_after
        has_content = span.input is not None or span.output is not None
        frames = has_content and not framed and (not self.has_voice or _has_voice(span))
        self.framed = framed or frames
        if span.kind == "agent":
            own = [act.start or 0 for act in acts_of(span) if act.kind != "agent"]
            self.resumes_after = max(own, default=resumes_after)
        if not frames and span.kind != "agent":
            self._visit_children(span)
        elif _has_voice(span):
            if frames and not any(act.input for act in speakers_of(span)):
                self.into.add_history(excerpt_of(span.input, "user"))
            self._visit_children(span)
            self._conclude(span, frames)
        else:
            self._speak_for(span)
        self._spend(span)
        self.framed, self.resumes_after = framed, resumes_after

    def _speak_for(self, span: Span) -> None:
        kinds = {act.kind for act in acts_of(span)}
        if span.kind == "agent" and ("tool" in kinds or (span.output and "agent" not in kinds)):
            self._act(span)
        self.into.model = self.into.model or span.model
        self.into.add_history(excerpt_of(span.input, "user"))
        reply = excerpt_of(span.output)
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


def _has_voice(span: Span) -> bool:
    return any(speaker.output is not None for speaker in speakers_of(span))
