"""Whether a run gave an answer, as against declining, asking back or crashing."""

import re

from tracelens.config import Config
from tracelens.flags.checks import declared_abstention
from tracelens.flags.patterns import ends_of, found_in
from tracelens.flags.purpose import purpose_of
from tracelens.model import Call, Run
from tracelens.text.jsonio import as_text

_DECLINES = re.compile(
    r"""\b(i|we)(\ am|'m|'re|\ are|\ was|\ were)?(\ \w+ly)?\ (can(no|'|\ no)t|could(\ no|n')t|unable
        |not\ able|won't|(was|were)n't\ able|(do|did)(\ no|n')t\ (know|have|find|see)|not\ sure
        |have\ no|found\ no)
    |\b(i'm|i\ am)\ (sorry|afraid)|^\W*(sorry|unfortunately|unknown\W*$|n/a\W*$)
    |\b(unable\ to|not\ possible|cannot\ be|can't\ be|could(\ no|n')t\ (be|find))\b
    |\b(not\ enough|insufficient|no)\ (information|data)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_GUESSES_ANYWAY = re.compile(
    r"\b(i (believe|think|recall|guess)|my (best guess|own knowledge|knowledge|training)"
    r"|from memory|general knowledge|(is|was|it's) (most )?(probably|likely))\b",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"\b(please|could you|can you|would you|i('ll| will)? need( you to)?)( please| kindly)? "
    r"(provide|tell|share|give|confirm|specify|clarify|send|your)\b",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"\W*(you're (very |most )?welcome|you are welcome|hello|hi|hey|goodbye|thank|no problem)\b",
    re.IGNORECASE,
)
_OFFER = re.compile(r"anything else|would you like|do you want|want me to|shall i", re.IGNORECASE)
_SETBACK = re.compile(
    r"""\b(errors?|fail(ed|ure|s)|exception|timed\ out|unavailable|denied|blocked|rejected|empty
    |invalid|interrupted|cancell?ed|nothing|none|no\ \w+|(issue|problem|trouble)s?
    |(not|n't)\ (\w+\ )?(found|find|exist|available|return|work|allowed|permitted))\b
    |n't\ (\w+\ )?(any|found|find|exist|available|return|work)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_OPENING = 300


def abstention_of(run: Run, config: Config) -> bool | None:
    """As the configuration defines it; None where it does not."""
    if config.check and (declared := declared_abstention(run, config)) is not None:
        return declared
    if config.flags.abstention and (text := _final_words(run)) is not None:
        return found_in(text, config.flags.abstention)
    return None


def answer_given(run: Run) -> str | None:
    """The answer, unless the run abstained, crashed, declined, asked back or only chatted."""
    if run.abstained or run.error or not (text := _final_words(run)):
        return None
    text = ends_of(text).strip().replace("’", "'")
    if _DECLINES.search(text[:_OPENING]) and not _GUESSES_ANYWAY.search(text):
        return None
    if _ASKS.search(text) or (len(text) < _OPENING and _COURTESY.match(text)):
        return None
    if text.endswith(("?", "？")) and not _OFFER.search(text[-_OPENING:], 1):
        return None
    return text


def reports_setback(answer: str) -> bool:
    """ "There are no flights that day" is just what an empty result supports."""
    return bool(_SETBACK.search(answer[:_OPENING])) and not _GUESSES_ANYWAY.search(answer)


def _final_words(run: Run) -> str | None:
    if answer := run.answer:
        return answer.text
    last = run.steps[-1] if run.steps else None
    if isinstance(last, Call) and last.arguments and purpose_of(last) == "answer":
        values = last.arguments.values() if isinstance(last.arguments, dict) else [last.arguments]
        return " ".join(map(as_text, values))
    return None
