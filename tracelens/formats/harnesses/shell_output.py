"""A command's own output and exit code, out of the wrapping that coding agents put round it."""

import re
from typing import Any

from tracelens.formats import values
from tracelens.formats.assistants.codex_results import banner_facts
from tracelens.text.jsonio import embedded

_TAGGED = re.compile(
    r"(?:<exception>(?P<exception>.*?)</exception>\s*)?<returncode>(?P<code>-?\d+)</returncode>"
    r"\s*(?:<output>\n?(?P<output>.*)</output>)?",
    re.DOTALL,
)
_HEADED = re.compile(r"Exit code (-?\d+)$", re.MULTILINE)
_CLOSING_LINE = re.compile(
    r"""\[(?:The\ command\ completed|Command\ (?:-?\d+\ )?finished)
        \ with\ exit\ code\ (?P<code>-?\d+)\.?\]
    |\[(?:Jupyter\ )?(?:current\ working\ directory|python\ interpreter):.*\]
    |\[Code\ executed\ successfully\ with\ no\ output\]
    |\[metadata\]\ \{.*|\[error\]\ tool\ reported\ failure
    |(?:\(\S+\)\ )?[\w-]+@[\w.-]+:\S*\ ?[#$]
    |\((?:Open\ file|Current\ directory):.*\)|bash-\$
    |""",
    re.IGNORECASE | re.VERBOSE,
)


def unwrapped(text: str | None) -> dict[str, Any]:
    """As facts for `Transcript.result`."""
    if text is None:
        return {}
    if tagged := _TAGGED.match(text):
        return outcome_facts(tagged["output"], tagged["code"], tagged["exception"])
    fields = values.mapping(embedded(text)) if '"returncode"' in text[:40] else {}
    if "returncode" in fields:
        return outcome_facts(
            fields.get("output"), fields["returncode"], fields.get("exception_info")
        )
    if headed := _HEADED.match(text):
        facts = without_closing_lines(text[headed.end() + 1 :])
        return facts | {"exit_code": values.integer(headed[1])}
    if banner := banner_facts(text):
        return banner | {"output": without_closing_lines(banner["output"])["output"]}
    return without_closing_lines(text)


def without_closing_lines(text: str) -> dict[str, Any]:
    """Prompts and the harness's remarks follow the output, which is thus never blank."""
    lines, code = text.split("\n"), None
    while lines and (closing := _CLOSING_LINE.fullmatch(lines[-1].strip())):
        code = closing["code"] or code
        lines.pop()
    return outcome_facts("\n".join(lines), code)


def outcome_facts(output: Any, exit_code: Any, exception: Any = None) -> dict[str, Any]:
    if exception:
        output = f"{output or ''}\n{exception}".lstrip()
    return {
        "output": output if isinstance(output, str) else None,
        "exit_code": values.integer(exit_code),
        "status": "error" if exception else None,
    }
