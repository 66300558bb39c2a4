"""The many ways in which a tool says "that failed" or "there is nothing"."""

import ast
import re
import warnings
from typing import Any, Literal

from tracelens.text.jsonio import decode

Sign = Literal["error", "blank", "no rows", "nothing found"]
"""`blank` is silence, `no rows` an empty list, and `nothing found` says so in words."""

_LONGEST_JSON = 2000
_LONGEST_NOTICE = 300
_TAIL = 1500
_DEEPEST = 4

_BLANK = re.compile(
    r"""[(\[<]?(null|none|nil|undefined|void|""|''|empty(\ (response|result|output|string))?
    |no\ (output|content)|.{0,60}(did\ not\ produce\ any|with|produced)(\ no)?\ output)[)\]>]?\.?$
    """,
    re.IGNORECASE | re.VERBOSE,
)
_NOTHING = re.compile(
    r"""[(\[<]?(sorry,?\ )?(
      (there\ (are|were|is|was)\ )?(no|0|zero)\ (
        (\w+\ ){0,2}(results?|match(es)?|hits|rows|records|entries|items|documents|data)
          (\W*$|\ (for|in|to|that|with)\b)
        |matching\b
        |(?!(\w+\ ){0,2}(error|issue|problem|warning|conflict|violation|vulnerabilit|change|failure))
          .{0,80}\b(found|matched|matching|match(es)?|returned|available|exists?)\b)
      |nothing\ (was\ )?(found|matche[ds]|returned|relevant)
      |(found|returned|showing)\ (0|no|nothing)\b(?!\ (error|issue|problem|warning))
      |(your\ |the\ )?(search|query)\b.{0,100}\b((returned|found|yielded|gave)\ (no|0|nothing)
        |(did\ not|didn't)\ (match|return|find))\b
      |(i\ )?(could\ not|couldn't|did\ not|didn't)\ find\b
      |empty\ (set|list|dataframe)\b|0\ rows\b
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_NOT_FOUND = re.compile(r"[^\n.]{0,80}\bnot found\b[^\n.]{0,80}\.?$", re.IGNORECASE)
_FAILURE = re.compile(
    r"""[\W_]{0,4}(
      (?i:(tool[ _]?(use|call|execution)?[ _]?|mcp\ |api\ |http\ |internal\ (server\ )?|unexpected\ 
          |validation\ |syntax\ |execution\ |runtime\ |server\ |sql\ |network\ |connection\ )?
        (error|exception|fatal|failure|failed)
        (\**\s*[:!>\]\n]|\.?$|\ -|\ \(|\ [45]\d\d\b|\ (\w+ing(?<!handling)(?<!logging)(?<!reporting)
          |in|at|on|while|when|during|from|with|to|occurred)\b))
      |([a-z_][\w.]*\.)?[A-Z]\w*(Error|Exception)(:|\(|$)
      |(?i:(an?|the\ following)\ (\w+\ )?(error|exception)\ (has\ )?(occurred|was\ raised)
        |(unable\ to|could\ not(?!\ find)|couldn't(?!\ find))\ \w
        |(permission|access)\ denied|rate\ limit\ (exceeded|reached)|too\ many\ requests
        |(unauthori[sz]ed|forbidden|bad\ request|service\ unavailable|timeout)(\W*$|:)
        |connection\ (refused|reset|timed\ out)|no\ such\ (file|table|column|tool)
        |(the\ )?(request|command|operation|tool|call|query|execution)\ (has\ )?(failed|timed\ out)
        |timed\ out\b|(unknown|invalid)\ (tool|action|function|command|argument|parameter|input)s?\b
        |(http(/[\d.]+)?\ |status(\ code)?:?\ )[45]\d\d\b
        |[45]\d\d:?\ (bad|unauth|forbidden|not\ found|too\ many|internal|service|gateway
          |client\ error|server\ error)
        |\d+\ validation\ errors?\b
        |your\ proposed\ edit\ has\ introduced|no\ replacement\ was\ performed)
    )""",
    re.VERBOSE,
)
_TRACEBACK = "Traceback (most recent call last)"
_RAISED = re.compile(r"^[\w.]*(Error|Exception|Interrupt|Exit|Exist)\b.*", re.MULTILINE)

_ERROR_KEYS = ("error", "errors", "exception", "error_message", "errorMessage", "err")
_FAILED_STATES = ("error", "failed", "failure", "fail")
_PAYLOAD_KEYS = {
    *("result", "results", "output", "content", "data", "response", "text", "value", "stdout"),
    *("items", "rows", "records", "hits", "matches", "documents", "return_value", "body"),
}
_MESSAGE_KEYS = {"message", "msg", "detail", "details", "reason", "note", "stderr"}
_ENVELOPE_KEY = re.compile(
    r"""status|success|ok|is_?error|errors?|(status_?|exit_?|return_?|error_?)?code|type|object|kind
    |(\w*_)?(query|count|total|page|cursor|token|limit|offset|size|more|next|previous)(_\w*|[A-Z]\w*)?
    |q|took|meta(data)?|pagination|request_?id|time(stamp)?|\w*_ms|filters?|num_\w+|has[A-Z]\w*
    |next[A-Z]\w*|incomplete_results|response_time""",
    re.IGNORECASE | re.VERBOSE,
)


def sign_in(text: str, depth: int = 0) -> Sign | None:
    """What a result says of itself. Only its opening counts: later words are its subject."""
    short = len(text) <= _LONGEST_JSON
    text = text.strip() if short else text[:_LONGEST_JSON].lstrip()
    if not text:
        return "blank"
    if text[0] in '{["':
        if not short:
            if text.startswith(('{"error": "', '{"error":"', '{"error": {"', '{"error":{"')):
                return None if '""' in text[:13] else "error"
        elif (value := _decoded(text)) is not text:
            return _sign_of(value, depth)
    if _FAILURE.match(text):
        return "error"
    if len(text) <= _LONGEST_NOTICE:
        if _BLANK.match(text):
            return "blank"
        if text.count("\n") < 3 and (_NOTHING.match(text) or _NOT_FOUND.match(text)):
            return "nothing found"
    return None


def exception_in(text: str) -> str | None:
    """The exception of a Python traceback that opens or ends the text."""
    tail = text[-_TAIL:]
    if text.startswith(_TRACEBACK):
        return [_TRACEBACK, *(match[0] for match in _RAISED.finditer(tail))][-1]
    if '  File "' in tail:
        last_frame = tail.rpartition('  File "')[2]
        if (raised := _RAISED.search(last_frame)) and last_frame.count("\n", raised.end()) < 4:
            return raised[0]
    return None


def _decoded(text: str) -> Any:
    """JSON, or the Python repr that frameworks write in its place; else the text."""
    try:
        return decode(text)
    except ValueError:
        if not text.startswith("{'"):
            return text
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text


def _sign_of(value: Any, depth: int) -> Sign | None:
    if depth > _DEEPEST:
        return None
    if value is None:
        return "blank"
    if isinstance(value, str):
        return "error" if value.startswith(_TRACEBACK) else sign_in(value, depth + 1)
    if isinstance(value, list):
        if len(value) == 1 and isinstance(only := value[0], dict) and only.keys() <= {"error"}:
            return _sign_of(only, depth + 1)
        return None if any(item != [] for item in value) else "no rows"
    if isinstance(value, dict):
        return _sign_of_object(value, depth) if value else "blank"
    return None


def _sign_of_object(value: dict[Any, Any], depth: int) -> Sign | None:
    """An envelope speaks for the call. A record with a failed state, such as a job, does not."""
    if value.get("success") is False or value.get("ok") is False or value.get("isError") is True:
        return "error"
    own = [key for key in value if key not in _MESSAGE_KEYS and not _is_envelope(key)]
    is_envelope = all(key in _PAYLOAD_KEYS or key in _ERROR_KEYS for key in own)
    has_payload = any(value[key] for key in own if key in _PAYLOAD_KEYS)
    if not has_payload and (is_envelope or len(own) < 3):
        said = (value.get(key) for key in _ERROR_KEYS)
        if any(item is True or (isinstance(item, str | dict | list) and item) for item in said):
            return "error"
    status = value.get("status", value.get("status_code", value.get("statusCode")))
    if is_envelope and (
        str(status).lower() in _FAILED_STATES or (isinstance(status, int) and 400 <= status < 600)
    ):
        return "error"
    signs = [
        _sign_of(value[key], depth + 1)
        if key in _PAYLOAD_KEYS or value[key] in ([], None)
        else None
        for key in own
    ]
    if None in signs:
        return None
    signs += [_sign_of(value[key], depth + 1) for key in _MESSAGE_KEYS if value.get(key)]
    telling: tuple[Sign, ...] = ("error", "nothing found", "no rows")
    return next((s for s in telling if s in signs), "blank" if signs and all(signs) else None)


def _is_envelope(key: Any) -> bool:
    return bool(_ENVELOPE_KEY.fullmatch(str(key)[:60]))
