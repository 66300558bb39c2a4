"""Scores, feedback and annotations, and the verdicts that they do or do not state."""

import re
from dataclasses import dataclass
from typing import Any

from tracelens.formats import values
from tracelens.formats.spans.shapes import folded
from tracelens.model import Grade, Verdict
from tracelens.text.jsonio import as_text

_JUDGEMENTS: dict[str, Verdict] = {
    **dict.fromkeys(("pass", "passed", "correct", "good", "thumbs_up"), "pass"),
    **dict.fromkeys(("fail", "failed", "incorrect", "bad", "thumbs_down"), "fail"),
}
_ANSWERS: dict[str, Verdict] = {"true": "pass", "yes": "pass", "false": "fail", "no": "fail"}
_NAMES_A_FAULT = re.compile(
    r"hallucinat|toxic|harmful|unsafe|bias|error|fail|incorrect|wrong|refus|violat|leak|pii"
    r"|jailbreak|injection|frustrat|off.?topic|offensive|irrelevant|flagged|escalat|malicious",
    re.IGNORECASE,
)


@dataclass(slots=True, frozen=True)
class Score:
    name: str
    value: Any
    """A number, a truth value or a word."""
    author: str
    comment: str = ""
    by_person: bool = False

    @property
    def verdict(self) -> Verdict | None:
        """A number gives none, since 1 may be bad; nor does "yes" to a question about a fault."""
        word = str(self.value).strip().lower()
        answered = None if _NAMES_A_FAULT.search(self.name) else _ANSWERS.get(word)
        return _JUDGEMENTS.get(word) or answered

    @property
    def reason(self) -> str:
        """The comment, after the value where no verdict stands for it."""
        if self.verdict or self.value is None:
            return self.comment
        return f"{as_text(self.value)}: {self.comment}" if self.comment else as_text(self.value)

    @property
    def grade(self) -> Grade:
        return Grade(self.name, self.verdict or "unknown", self.author, self.reason)


def score_of(record: dict[str, Any]) -> Score:
    """A Phoenix annotation, a piece of LangSmith feedback or a Langfuse score."""
    fields = folded(record)
    if "annotatorkind" in fields:
        result = values.mapping(fields.get("result")) or fields
        kind, person = fields["annotatorkind"], fields.get("userid")
        value, comment = values.first_of(result, "label", "score"), result.get("explanation")
    elif "key" in fields:
        source = folded(fields.get("feedbacksource"))
        kind, person = source.get("type"), values.first_of(source, "username", "userid")
        value, comment = values.first_of(fields, "value", "score"), fields.get("comment")
    else:
        kind, person = fields.get("source"), fields.get("authoruserid")
        value, comment = fields.get("stringvalue") or fields.get("value"), fields.get("comment")
        if fields.get("datatype") == "BOOLEAN" and value in (0, 1):
            value = bool(value)
    kind = str(kind or "recorded").lower()
    by_person = kind in ("human", "app", "annotation")
    return Score(
        str(values.first_of(fields, "key", "name") or "score"),
        value,
        str(person) if by_person and person else kind,
        values.text(comment) or "",
        by_person,
    )
