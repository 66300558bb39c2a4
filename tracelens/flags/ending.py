"""What a run said in the end."""

from tracelens.flags.purpose import purpose_of
from tracelens.model import Call, Run
from tracelens.text.jsonio import as_text


def final_words(run: Run) -> str | None:
    """Its last message, or what it gave to a closing tool such as `final_answer`."""
    if answer := run.answer:
        return answer.text
    last = run.steps[-1] if run.steps else None
    if isinstance(last, Call) and last.arguments and purpose_of(last) == "answer":
        values = last.arguments.values() if isinstance(last.arguments, dict) else [last.arguments]
        return " ".join(map(as_text, values))
    return None
