"""How a call went: `ok`, `empty`, `error` or `missing`."""

import re

from tracelens.config import Config
from tracelens.flags.patterns import ends_of, found_in, is_named
from tracelens.flags.purpose import LOOKUPS, Purpose, purpose_of, purpose_of_stage
from tracelens.flags.wording import (
    TRACEBACK,
    exception_in,
    opens_with_data,
    sign_in,
    without_lead_in,
)
from tracelens.model import Call, Status
from tracelens.model.shell import Stage, stages_of

SETBACKS = ("empty", "error")

_ANSWERS_WITH_1 = {
    *("grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "which", "pgrep", "lsof"),
    *("diff", "cmp", "test", "[", "[["),
}
_NOT_FAILURES = (None, 0, -1, 141)
"""-1 is a command still running; 141 one whose reader, such as `head`, had seen enough."""
_SHELL_COMPLAINT = re.compile(
    r"^[\w./-]+ ?: .{0,300}(command not found|: not found|No such file or directory"
    r"|Permission denied|syntax error.*|Is a directory|Not a directory"
    r"|is not recognized as .*)\s*$",
    re.MULTILINE,
)
_ENDS_BADLY = re.compile(
    r"\n(\S+:\d+: )?(error(\[\w+\])?|fatal): .*\s*$|Error: .*\n( +at .*\n)+\s*Node\.js v\S+\s*$"
)
_ENDS_WELL = re.compile(r"\nSuccess(fully)?\b.*\s*$")
_TELLING_LINE = re.compile(
    r"error|fail|fatal|not found|no such|denied|cannot|could not", re.IGNORECASE
)
_LOG_LINE = re.compile(r"\n\W?(\d{4}-\d\d|\d\d:\d\d|(DEBUG|LOG|INFO|WARN(ING)?|ERROR|FATAL)\b)")
_PROGRESS_TOOL = re.compile(r"status|state|job|build|poll|result", re.IGNORECASE)
_PLAIN_ERROR = re.compile(
    r"""\W*(\w*[_ ])?(error|failed)(["':>]| \w+ing| to)|\s*\{""", re.IGNORECASE
)
_EXCEPTION_NAME = re.compile(r"\w+(Error|Exception)\b")
_WORD = re.compile(r"\w+")
_LISTING = {"get", "list", "search"}
_SHORT_DOCUMENT = 600
_ARTICLE = 1000


def text_of(call: Call) -> str | None:
    return call.result if call.output is None else call.output


def status_of(call: Call, config: Config) -> Status:
    if call.declared:
        return call.declared
    if not call.answered:
        return "missing"
    text = text_of(call)
    if text is None:
        return "ok" if call.exit_code in _NOT_FAILURES else _of_command(call, "?")
    if config.flags.error and found_in(text, config.flags.error):
        return "error"
    if config.flags.empty and found_in(text, config.flags.empty):
        return "empty"
    is_command = call.command is not None or call.exit_code is not None
    status = _of_command(call, text) if is_command else _of_tool(call, text)
    return "ok" if status == "empty" and is_named(call, config.tools.silent) else status


def complaint_of(call: Call) -> str:
    """The line of a failed call's result that best says what went wrong."""
    text = text_of(call) or ""
    if raised := exception_in(text):
        return raised
    ends = without_lead_in(ends_of(text).strip())
    if call.command is None or sign_in(text) == "error":
        return ends
    lines = ends.splitlines() or [""]
    return next((line for line in reversed(lines) if _TELLING_LINE.search(line)), lines[-1])


def _of_tool(call: Call, text: str) -> Status:
    if opens_with_data(text):
        return "ok"
    sign = sign_in(text, call.arguments if isinstance(call.arguments, dict) else ())
    if not sign:
        return "error" if purpose_of(call) == "run" and _broke(call, text) else "ok"
    purpose = purpose_of(call)
    if purpose in ("think", "answer"):
        return "error" if sign == "error" and text.startswith("Error:") else "ok"
    if sign == "failed state":
        return "ok" if _reports_on_other(call) else "error"
    if sign == "error":
        return "ok" if purpose in LOOKUPS and _is_document(call, text, purpose) else "error"
    if purpose in LOOKUPS or purpose == "unknown":
        return "empty"
    if sign == "nothing found" and purpose == "act":
        return "error"
    return "empty" if sign != "blank" and purpose == "run" else "ok"


def _reports_on_other(call: Call) -> bool:
    """Asking after a job that failed is no failure."""
    asks = purpose_of(call) in (*LOOKUPS, "unknown", "wait")
    return asks and bool(_PROGRESS_TOOL.search(call.tool))


def _is_document(call: Call, text: str, purpose: Purpose) -> bool:
    """A log or an article that opens with an error was still read."""
    if text.startswith(TRACEBACK):
        unreadable = ("FileNotFound", "Permission", "IsADirectory", "Unicode")
        return purpose == "read" and not (exception_in(text) or "").startswith(unreadable)
    if purpose == "read" and text.count("\n", 0, _SHORT_DOCUMENT) > 3 and text[0] != "{":
        return True
    if (name := _EXCEPTION_NAME.match(text)) and name[0] in str(call.arguments):
        return True
    if not _PLAIN_ERROR.match(text) and (len(text) > _ARTICLE or _is_hit(call, text, purpose)):
        return True
    return bool(_LOG_LINE.search(text, 0, _SHORT_DOCUMENT))


def _is_hit(call: Call, text: str, purpose: Purpose) -> bool:
    """A title that opens with a word searched for, and more below it."""
    title, _, rest = text.strip().lower().partition("\n")
    asked = _WORD.findall(str(call.arguments).lower())
    return purpose == "search" and bool(rest) and any(w in asked for w in _WORD.findall(title)[:1])


def _of_command(call: Call, text: str) -> Status:
    stages = stages_of(call.command or "")
    blank = len(text) < 200 and sign_in(text) == "blank" and text.strip() not in ("None", "null")
    if call.exit_code not in _NOT_FAILURES:
        if call.exit_code not in (1, 123) or not _answers_with_1(stages, blank):
            return "error"
        if _SHELL_COMPLAINT.search(ends_of(text)) or _raised(call, text):
            return "error"
    if blank:
        return "empty" if call.exit_code != -1 and _asks(stages) else "ok"
    if _broke(call, text):
        return "error"
    purpose, sign = purpose_of(call), sign_in(text)
    if sign == "nothing found" and (purpose == "search" or _lists(stages)):
        return "empty"
    # After a pipe, the exit code is only that of the last program.
    if call.exit_code is not None and not any(stage.piped for stage in stages):
        return "ok"
    if purpose in LOOKUPS:
        return "error" if call.name == "git" and text.startswith("fatal: ") else "ok"
    ending = text[-_SHORT_DOCUMENT:]
    if sign in ("error", "failed state") or _complains(call.name, text):
        return "ok" if _ENDS_WELL.search(ending) else "error"
    return "error" if _ENDS_BADLY.search(ending) else "ok"


def _lists(stages: tuple[Stage, ...]) -> bool:
    """A subcommand that looks something up, as in `kubectl get`."""
    return any(not _LISTING.isdisjoint(stage.words[:2]) for stage in stages)


def _complains(program: str, text: str) -> bool:
    """Programs put their own name before a complaint, as in "curl: (7) Failed to connect"."""
    return text.startswith(f"{program}: ") and bool(_TELLING_LINE.search(text, 0, 60))


def _broke(call: Call, text: str) -> bool:
    complains = len(text) < _SHORT_DOCUMENT and _SHELL_COMPLAINT.match(text)
    return bool(complains) or _raised(call, text)


def _raised(call: Call, text: str) -> bool:
    return bool(exception_in(text)) and purpose_of(call) not in LOOKUPS


def _answers_with_1(stages: tuple[Stage, ...], blank: bool) -> bool:
    """`grep` and `diff` exit with 1 to say "no match" and "they differ"."""
    for stage in stages if blank else stages[-1:]:
        git = stage.program == "git" and {"grep", "diff"} & set(stage.words[:2])
        if git or stage.program in _ANSWERS_WITH_1:
            return True
    return False


def _asks(stages: tuple[Stage, ...]) -> bool:
    """Whether the command line ends by asking for something, so that silence means "nothing"."""
    for stage in reversed(stages):
        purpose = purpose_of_stage(stage)
        if purpose not in LOOKUPS or {"-q", "--quiet", "diff"} & set(stage.words[:3]):
            return False
        if purpose == "search":
            return True
        if not stage.piped:
            return purpose == "read" or stage.program == "ls"
    return False
