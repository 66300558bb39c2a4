"""Whether a run gave an answer, as against declining, asking back or crashing."""

import re
from collections.abc import Iterable

from tracelens.config import Config
from tracelens.flags.checks import declared_abstention
from tracelens.flags.ending import final_words
from tracelens.flags.patterns import ends_of, found_in
from tracelens.flags.status import text_of
from tracelens.model import Message, Run

_DECLINES = re.compile(
    r"""\b(i|we)(\ am|'m|'re|\ are|\ was|\ were)?(\ \w+ly)?\ (can(no|'|\ no)t|could(\ no|n')t|unable
        |not\ able|won't|(was|were)n't\ able|(do|did)(\ no|n')t\ (know|have|find|see)|not\ sure
        |have\ no|found\ no)
    |\b(i'm|i\ am)\ (sorry|afraid)|^\W*(sorry|unfortunately|unknown\W*$|n/a\W*$)
    |^\W*(unable\ to|cannot|can't)\b|\bcould(\ no|n')t\ (be|find)\b
    |\b(not\ possible\ to|cannot\ be|can't\ be)\ (determin|answer|found|find|verif|confirm|say)
    |\b(not\ enough|insufficient|no)\ (information|data)\b
    |\b(none\ of\ (the|my)|no)\ (\w+\ )?(functions?|tools?)\b
    |\b(outside|beyond)\ (of\ )?(what\ i|my|the\ (scope|\w+\ (that\ )?i))\b
    |\bi\ (can\ )?only\ (help|handle|assist|answer)\b
    |\b(leider|désolée?|lo\ siento|lamento|desculpe|mi\ dispiace)\b
    |抱歉|无法|申し訳|죄송|извините""",
    re.IGNORECASE | re.VERBOSE,
)
_GUESSES_ANYWAY = re.compile(
    r"\b(i (believe|think|recall|guess)|my (best guess|own knowledge|knowledge|training)"
    r"|from memory|general knowledge|(is|was|it's) (most )?(probably|likely)"
    r"|(but|however,?|so|anyway,?) (the answer is|it('s| is| was) (roughly|approximately)))\b",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"\b(please|could you|can you|would you|need you to)( please| kindly)? "
    r"(provide|tell|share|give|confirm|specify|clarify|send)\b"
    r"|\bi('ll| will| would| still| first)? need (your|the|a|some|more|to know)\b"
    r"|^\W*(please |just )?(reply|respond|type|say)\b.{0,40} to (confirm|proceed|continue)\b",
    re.IGNORECASE,
)
_SIGN_OFF = re.compile(
    r"\W*(\w+[,!.] )?(you('re| are) (very |most )?welcome|no (problem|worries)|goodbye|understood"
    r"|(i'm )?glad (it|that|to hear|you (found|got)))",
    re.IGNORECASE,
)
_SMALL_TALK = re.compile(
    r"""(\W*\b(hello|hi|hey|there|good\ (morning|afternoon|evening)|thanks|thank\ you|(good)?bye
    |(how|who|what)\ are\ you(\ doing)?|what\ can\ you\ do|today)\b)+\W*""",
    re.IGNORECASE | re.VERBOSE,
)
_UNFINISHED = re.compile(
    r"[?？]\W*(\(.{0,40}\))?$"
    r"|^\W*(now,? )?(let me|let's|i('ll| will) (now |try|check|look|search))",
    re.IGNORECASE,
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
_SENTENCE_END = re.compile(r"(?<=[.!?？。])\s+(?!\()|\n+")
_SETBACK = re.compile(
    r"""\b(errors?|fail(ed|ure|s)|exception|timed\ out|unavailable|denied|blocked|rejected|empty
    |invalid|interrupted|cancell?ed|nothing|none|no\ \W?\w+|(issue|problem|trouble)s?
    |un(known|able|reachable|listed|successful|recogni[sz]ed|authori[sz]ed)|absent|refused
    |not|never|nobody|neither|zero|lack(s|ed|ing)?|missing|(is|be|was)\ (down|offline)|good\ news
    |went\ wrong|(is|are|'re|looks)\ (all\ )?(clear|free)|nicht|kein\w*|aucune?|pas|não|nenhuma?)\b
    |(?<!ca)n't\b|没有|ません""",
    re.IGNORECASE | re.VERBOSE,
)
_VOUCHES = re.compile(
    r"""^\W*(yes|no|done)\b|\b(i|we)('ve|\ have)\ \w+(ed|t)\b|\b(has|have)\ been\b|\bsuccessfully\b
    |\banswer\ is\b""",
    re.IGNORECASE | re.VERBOSE,
)
_PARTICULAR = re.compile(r"\d+|(?<=[\w,] )[A-Z]\w+|(?<=[*\"`])\w+")
_STATES = re.compile(r"\b(is|are|was|were|has|have)\b")
_PERSONAL = re.compile(r"\b(i|we|you|your|please)\b", re.IGNORECASE)
_TERSE = 4
_WORD = re.compile(r"\d+|[^\W\d]+")
_TERM = re.compile(r"\w{6,}|\d{3,}")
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
    if _only_chats(run):
        return None
    sentences = _SENTENCE_END.split(text)
    if any(_ASKS.search(part) and not _CONDITION.search(part) for part in sentences):
        return None
    said = [part for part in sentences if not _COURTESY.search(part)]
    return text if said and not _UNFINISHED.search(said[-1]) else None


def goes_beyond_setbacks(answer: str, run: Run) -> bool:
    """Whether an answer claims more than empty and failed calls can support.

    Honest reports take too many forms to list, so the claim has to show: a verdict, a deed, a
    bare statement of fact, or a number or name that came from nowhere.
    """
    if _GUESSES_ANYWAY.search(answer):
        return True
    if _SETBACK.search(answer[:_OPENING]) or _draws_on_failure(answer, run):
        return False
    if _VOUCHES.search(answer) or (answer.isascii() and len(answer.split()) <= _TERSE):
        return True
    if _STATES.search(answer) and not _PERSONAL.search(answer):
        return True
    given = _found(_WORD, [*_requests(run), *(text_of(call) or "" for call in run.calls)])
    return any(particular.lower() not in given for particular in _PARTICULAR.findall(answer))


def _draws_on_failure(answer: str, run: Run) -> bool:
    """It uses a term that only a failed call's result can have given it."""
    failures = [call for call in run.calls if call.status == "error"]
    told = _found(_TERM, (text_of(call) or "" for call in failures))
    asked = [*_requests(run), *(f"{call.tool} {call.arguments}" for call in failures)]
    return not _found(_TERM, [answer]).isdisjoint(told - _found(_TERM, asked))


def _found(pattern: re.Pattern[str], texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in pattern.findall(ends_of(text).lower())}


def _requests(run: Run) -> list[str]:
    return [step.text for step in run.steps if isinstance(step, Message) and step.role == "user"]


def _only_chats(run: Run) -> bool:
    said = _requests(run)
    return bool(said) and all(len(text) < 80 and _SMALL_TALK.fullmatch(text) for text in said)
