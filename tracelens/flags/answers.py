"""Whether a run gave an answer, as against declining, asking back or crashing."""

import re

from tracelens.config import Config
from tracelens.flags.checks import declared_abstention
from tracelens.flags.ending import final_words
from tracelens.flags.patterns import ends_of, found_in
from tracelens.model import Run

_DECLINES = re.compile(
    r"""\b(i|we)(\ am|'m|'re|\ are|\ was|\ were)?(\ \w+ly)?\ (can(no|'|\ no)t|could(\ no|n')t|unable
        |not\ able|won't|(was|were)n't\ able|(do|did)(\ no|n')t\ (know|have|find|see)|not\ sure
        |have\ no|found\ no)
    |\b(i'm|i\ am)\ (sorry|afraid)|^\W*(sorry|unfortunately|unknown\W*$|n/a\W*$)
    |^\W*(unable\ to|cannot|can't)\b|\bcould(\ no|n')t\ (be|find)\b
    |\b(not\ possible\ to|cannot\ be|can't\ be)\ (determin|answer|found|find|verif|confirm|say)
    |\b(not\ enough|insufficient|no)\ (information|data)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_GUESSES_ANYWAY = re.compile(
    r"\b(i (believe|think|recall|guess)|my (best guess|own knowledge|knowledge|training)"
    r"|from memory|general knowledge|(is|was|it's) (most )?(probably|likely)"
    r"|(but|however,?|so|anyway,?) the answer is)\b",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"\b(please|could you|can you|would you|need you to)( please| kindly)? "
    r"(provide|tell|share|give|confirm|specify|clarify|send)\b"
    r"|\bi('ll| will| would| still| first)? need (your|the|a|some|more|to know)\b",
    re.IGNORECASE,
)
_SIGN_OFF = re.compile(
    r"\W*(you('re| are) (very |most )?welcome|no problem|goodbye)", re.IGNORECASE
)
_COURTESY = re.compile(
    r"""^\W*(hello|hi|hey|good\ ?(bye|morning|day|luck)|bye|thanks?|sure|of\ course|certainly)\b
        [^,:]{0,40}$
    |\b(my\ pleasure|(glad|happy|here)\ to
    |feel\ free|hesitate|let\ me\ know|anything\ else|would\ you\ like|do\ you\ want|want\ me\ to
    |shall\ i|if\ you\ (need|have|want|would)|have\ a\ \w+\ (day|trip|evening|one)|safe\ travels
    |take\ care|how\ (can|may)\ i|i\ (hope|understand))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_CONDITION = re.compile(r"\b(if|should) you\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?？。])\s+|\n+")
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
    if config.flags.abstention and (text := final_words(run)) is not None:
        return found_in(text, config.flags.abstention)
    return None


def answer_given(run: Run) -> str | None:
    """The answer, unless the run abstained, crashed, declined, asked back or only chatted."""
    if run.abstained or run.error or not (text := final_words(run)):
        return None
    text = ends_of(text).strip().replace("’", "'")
    if _DECLINES.search(text[:_OPENING]) and not _GUESSES_ANYWAY.search(text):
        return None
    if len(text) < _OPENING and _SIGN_OFF.match(text):
        return None
    sentences = _SENTENCE_END.split(text)
    if any(_ASKS.search(part) and not _CONDITION.search(part) for part in sentences):
        return None
    said = [part for part in sentences if not _COURTESY.search(part)]
    return text if said and not said[-1].endswith(("?", "？")) else None


def reports_setback(answer: str) -> bool:
    """ "There are no flights that day" is just what an empty result supports."""
    return bool(_SETBACK.search(answer[:_OPENING])) and not _GUESSES_ANYWAY.search(answer)
