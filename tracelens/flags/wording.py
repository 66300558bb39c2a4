"""What a result says of itself, under any lead-in or JSON envelope."""

import ast
import re
import warnings
from collections.abc import Container
from functools import lru_cache
from typing import Any

from tracelens.flags.notices import LONGEST_NOTICE, Sign, sign_of_notice
from tracelens.text.jsonio import decode

TRACEBACK = "Traceback (most recent call last)"

_LONGEST_JSON = 4000
_TAIL = 1500
_DEEPEST = 6

_LEAD_IN = re.compile(
    r"""(((the\ )?(tool\ |api\ |function\ )?(results?|output|observation|response)
        (\ (of|from)\ [^\n:]{1,60})?:
    |(tool|command|function)\ \S+\ returned:
    |<(tool_)?(results?|output|response)>|```\w*\n|\#+\ result\n
    |(<!doctype\ html>\s*)?<html[^>]*>\s*<head>\s*<title>(?=[45]\d\d\ ))\s*){1,3}""",
    re.IGNORECASE | re.VERBOSE,
)
_LEAD_OUT = re.compile(r"(</\w+>|```)$")
_RAISED = re.compile(r"^[\w.]*(Error|Exception|Interrupt|Exit|Exist)\b.*", re.MULTILINE)

_ERROR_KEYS = ("error", "errors", "exception", "error_message", "errorMessage", "err")
_STATUS_KEYS = ("status", "status_code", "statusCode", "code")
_EXIT_KEYS = ("exit_code", "exitCode", "returncode", "return_code")
_FAILED_STATES = ("error", "failed", "failure", "fail")
_UNDER_WAY = ("pending", "queued", "starting", "running", "processing", "in_progress")
_NO_ERROR = ("", "none", "null", "ok", "false", "0", "no error")
_PAYLOAD_KEYS = {
    *("result", "results", "output", "content", "data", "response", "text", "value", "stdout"),
    *("items", "rows", "records", "hits", "matches", "documents", "return_value", "body"),
    *("Result", "Results", "answer"),
}
_WRAPPER_KEYS = {"error", "type", "text", "Result"}
_HITS_KEYS = {"results", "matches", "hits"}
_MESSAGE_KEYS = {"message", "msg", "detail", "details", "reason", "note", "stderr"}
_ENVELOPE_KEY = re.compile(
    r"""status|success|ok|is_?error|errors?|(status_?|exit_?|return_?|error_?)?code|type|object|kind
    |(\w*_)?(query|count|total|page|cursor|token|limit|offset|size|more|next|previous)(_\w*|[A-Z]\w*)?
    |q|took|meta(data)?|pagination|request_?id|time(stamp)?|\w*_ms|filters?|num_\w+|has[A-Z]\w*
    |found|columns|next[A-Z]\w*|incomplete_results|response_time
    |result_?type|doc\w*_url|paging|included|warnings""",
    re.IGNORECASE | re.VERBOSE,
)
_PAGING_KEY = re.compile(r"has_?more|total_?(size|results)|next_?(page|cursor)\w*", re.IGNORECASE)
_RECORDS = re.compile(r"""\s*(\[\s*)?\{\s*["'](?P<key>\w+)["']\s*:\s*(?P<rows>\[\s*\{)?""")
_HTTP_FAILURE = re.compile(r"[45]\d\d")
_ERROR_FIRST = re.compile(r'\{\s*"error":\s*("[^"]|\{\s*")')


def sign_in(text: str, asked: Container[str] = (), depth: int = 0) -> Sign | None:
    """What a result says of itself. Only its opening counts: later words are its subject.

    `asked` names the call's arguments, which a result may merely echo.
    """
    whole = len(text) <= _LONGEST_JSON
    text = text.strip() if whole else text[:_LONGEST_JSON].lstrip()
    if not text:
        return "blank"
    if text == "[]":
        return "no rows"
    if text[0] in '{["':
        if not whole and _ERROR_FIRST.match(text):
            return "error"
        if whole and (value := _decoded(text)) is not text:
            return _sign_of(value, asked, depth)
    if depth < _DEEPEST and (inner := without_lead_in(text)) is not text:
        return sign_in(_LEAD_OUT.sub("", inner) if whole else inner, asked, depth + 1)
    return sign_of_notice(text)


def without_lead_in(text: str) -> str:
    """What follows a harness's "Observation:" and the like."""
    lead_in = _LEAD_IN.match(text)
    return text[lead_in.end() :] if lead_in else text


def opens_with_data(text: str) -> bool:
    """Most results are JSON records, and their first key shows it without any decoding."""
    opening = len(text) > LONGEST_NOTICE and _RECORDS.match(text, 0, 100)
    if not opening or (key := opening["key"]) in _ERROR_KEYS:
        return False
    if opening["rows"]:
        return key != "content" and key not in _MESSAGE_KEYS
    return not (key in _PAYLOAD_KEYS or key in _MESSAGE_KEYS or _is_envelope(key))


def exception_in(text: str) -> str | None:
    """The exception of a Python traceback that opens or ends the text."""
    if text.startswith(TRACEBACK):
        return [TRACEBACK, *(match[0] for match in _RAISED.finditer(text[-_TAIL:]))][-1]
    if (start := text.rfind('  File "', -_TAIL)) >= 0:
        last_frame = text[start:]
        if (raised := _RAISED.search(last_frame)) and last_frame.count("\n", raised.end()) < 4:
            return raised[0]
    return None


def _decoded(text: str) -> Any:
    """JSON, or the Python repr that frameworks write in its place; else the text."""
    try:
        return decode(text)
    except ValueError:
        if not text.startswith(("{'", "[{'")):
            return text
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text


def _sign_of(value: Any, asked: Container[str], depth: int) -> Sign | None:
    if depth > _DEEPEST:
        return None
    if value is None:
        return "blank"
    if isinstance(value, str):
        return sign_in(value, asked, depth + 1)
    if isinstance(value, list):
        only = value[0] if len(value) == 1 else None
        if isinstance(only, dict) and only and only.keys() <= _WRAPPER_KEYS:
            return _sign_of(only, asked, depth + 1)
        return None if any(item != [] for item in value) else "no rows"
    if isinstance(value, dict):
        return _sign_of_object(value, asked, depth) if value else "blank"
    return None


def _sign_of_object(value: dict[Any, Any], asked: Container[str], depth: int) -> Sign | None:
    """An envelope speaks for the call. A record with fields of its own does not."""
    own = [key for key in value if key not in _MESSAGE_KEYS and not _is_envelope(key)]
    if failure := _failure_in(value, own):
        return failure
    if value.get("status") in _UNDER_WAY:
        return None
    if not own and value.get("found") is False:
        return "nothing found"
    has_hits = _has_hits(value, own)
    signs = []
    for key in own:
        if key in _PAYLOAD_KEYS or value[key] in ([], [[]], None):
            signs.append(_sign_of(value[key], asked, depth + 1))
        elif len(own) == 1 and isinstance(value[key], dict):
            # The list may lie deep, but a failure in there is the subject's and not the call's.
            return "no rows" if _sign_of(value[key], asked, depth + 1) == "no rows" else None
        elif key not in asked and (isinstance(value[key], list) or not has_hits):
            # Beside a list of hits, anything but another list only describes the search.
            return None
    if None in signs:
        return None
    if signs or not own:
        signs += [_sign_of(value[key], asked, depth + 1) for key in _MESSAGE_KEYS if value.get(key)]
    telling: tuple[Sign, ...] = ("error", "failed state", "nothing found", "no rows")
    return next((s for s in telling if s in signs), "blank" if signs and all(signs) else None)


def _has_hits(value: dict[Any, Any], own: list[Any]) -> bool:
    """A list of hits, known by its name or by the paging beside it."""
    if any(isinstance(value[key], list | dict) for key in own if key in _HITS_KEYS):
        return True
    is_bare = any(value[key] == [] for key in own if key in _PAYLOAD_KEYS)
    return is_bare and any(_PAGING_KEY.fullmatch(str(key)) for key in value)


def _failure_in(value: dict[Any, Any], own: list[Any]) -> Sign | None:
    if value.get("success") is False or value.get("ok") is False:
        return "error"
    if value.get("isError") is True or value.get("is_error") is True:
        return "error"
    fields = [key for key in own if key not in _PAYLOAD_KEYS and key not in _ERROR_KEYS]
    if len(fields) > 2 or "valid" in value:
        return None
    said = any(_is_complaint(value[key]) for key in _ERROR_KEYS if key in value)
    explained = said or not fields or not _MESSAGE_KEYS.isdisjoint(value)
    status = next((value[key] for key in _STATUS_KEYS if key in value), None)
    if isinstance(status, str) and status.lower() in _FAILED_STATES and explained:
        return "error" if status.lower() == "error" and not fields else "failed state"
    if said and not any(value[key] for key in own if key in _PAYLOAD_KEYS):
        return "error"
    if fields:
        return None
    if isinstance(status, int | str) and _HTTP_FAILURE.fullmatch(str(status)):
        return "error"
    # A silent exit with 1 is how a search says "no match".
    harmless = (None, 0) if value.get("stderr") or value.get("stdout") else (None, 0, 1)
    return "error" if any(value.get(key) not in harmless for key in _EXIT_KEYS) else None


def _is_complaint(said: Any) -> bool:
    if isinstance(said, str):
        return said[:20].lower() not in _NO_ERROR
    return said is True or (isinstance(said, dict | list) and bool(said))


@lru_cache(maxsize=4096)
def _is_envelope(key: Any) -> bool:
    return bool(_ENVELOPE_KEY.fullmatch(str(key)[:60]))
