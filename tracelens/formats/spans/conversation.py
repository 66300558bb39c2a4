"""Telling each message and call once, however many spans repeat it."""

from collections import Counter
from typing import Any

from tracelens.formats.spans.excerpt import Excerpt, Result
from tracelens.formats.spans.ledger import Ledger
from tracelens.formats.transcript import Transcript
from tracelens.model import Call, Message, Step, Usage


class Conversation(Transcript):
    def __init__(self, agent: str, caller: "Conversation | None" = None) -> None:
        super().__init__(agent)
        self.ledger = Ledger()
        self.repeated_unanswered: set[Call] = set()
        """Calls that a later prompt holds without a result."""
        self._caller = caller
        self._said: Counter[str] = Counter()
        self._confirmed: set[Call] = set()
        self._last_reply_is_known = False

    def add_history(self, history: Excerpt) -> None:
        """Take from a prompt what is news: results, and what the user said since."""
        originals = self._originals(history)
        occurrences: Counter[str] = Counter()
        previous = None
        for step in history.steps:
            if isinstance(step, Call):
                call = originals.get(step)
                if call is None:
                    if previous is None or previous.turn != step.turn:
                        self.turn()
                    call, previous = self._add_call(step, awaits_span=not step.answered), step
                self._take_result(call, step, history)
            elif step.role == "result":
                self._add_result(history.results[step], occurrences)
            # A framework may word the model's reply anew when it sends it back.
            elif step.role not in ("assistant", "reasoning") or not self._last_reply_is_known:
                occurrences[key := _gist(step)] += 1
                if occurrences[key] > self._said[key]:
                    self._add_message(step)

    def add_reply(self, reply: Excerpt, usage: Usage | None = None) -> None:
        self.turn(usage)
        previous: Step | None = None
        for step in reply.steps:
            if isinstance(step, Call):
                # An agent's span gives all its replies as one.
                if previous is not None and not (
                    isinstance(previous, Call) and not previous.answered
                ):
                    self.turn()
                call = self.ledger.run_early(step) or self._add_call(step, awaits_span=True)
                if step.answered:
                    self._take_result(call, step, reply)
                previous = step
            elif step.role == "result":
                self._add_result(reply.results[step], Counter())
            else:
                if step.role in ("assistant", "reasoning") or not self._said[_gist(step)]:
                    self._add_message(step)
                previous = previous and step
        self._last_reply_is_known = bool(reply.steps)

    def add_results(self, state: Excerpt) -> None:
        """From the messages that an agent ended with, the results that no prompt came after."""
        for echo, call in self._originals(state).items():
            if echo.answered:
                self._take_result(call, echo, state)
        for result in state.results.values():
            if (asker := self.ledger.with_id(result.id)) and not asker.answered:
                self._confirm(asker, result)

    def _originals(self, excerpt: Excerpt) -> dict[Call, Call]:
        echoes = [step for step in excerpt.steps if isinstance(step, Call)]
        found = self.ledger.originals(echoes)
        if self._caller:  # A sub-agent may be given its caller's conversation.
            for echo in echoes:
                call = self._caller.ledger.with_id(echo.id)
                if call and call.tool == echo.tool:
                    found.setdefault(echo, call)
        return found

    def _add_message(self, message: Message) -> None:
        self._said[_gist(message)] += 1
        self.say(message.role, message.text)

    def _add_call(self, told: Call, *, awaits_span: bool) -> Call:
        call = self.call(told.tool, told.arguments, told.id)
        call.tier, call.declared, call.command = told.tier, told.declared, told.command
        self.ledger.add(call, requested=True, awaits_span=awaits_span)
        return call

    def _take_result(self, call: Call, echo: Call, excerpt: Excerpt) -> None:
        if echo.answered:
            hosted = Result(echo.result, echo.id, None, {"status": echo.declared})
            self._confirm(call, excerpt.results.get(echo, hosted))
        else:
            self.repeated_unanswered.add(call)

    def _add_result(self, result: Result, occurrences: Counter[str]) -> None:
        """One whose call is not beside it, as in a prompt that holds only what is new."""
        if call := self.ledger.with_id(result.id):
            return self._confirm(call, result)
        text = result.text or ""
        occurrences[key := f"result {text}"] += 1
        if occurrences[key] > self._said[key]:
            self._said[key] += 1
            if not self.ledger.has_result(text):
                self.result(result.text, result.id, result.tool, **result.facts)
        return None

    def _confirm(self, call: Call, result: Result) -> None:
        """What the model was first shown beats the span's account, if an id links them."""
        if call in self._confirmed:
            return
        self._confirmed.add(call)
        is_linked = result.text and result.id and result.id == call.id
        facts: dict[str, Any] = {"seconds": call.seconds, **result.facts}
        status = call.declared or facts.get("status")
        if call.result is None or is_linked:
            self.answer(call, result.text, **facts)
        call.declared = status


def _gist(message: Message) -> str:
    return message.role + "".join(message.text.split())
