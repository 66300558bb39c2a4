"""Reading a command line, for agents whose every call is a shell."""

import re
from functools import lru_cache
from typing import Any

_SHELL_TOOLS = {
    *("bash", "sh", "shell", "terminal", "execute_bash", "bash_command", "run_shell_command"),
    *("exec_command", "shell_command", "local_shell", "run_command", "run_terminal_cmd"),
}
_PREPARATION = {"cd", "export", "source", ".", "set", "pushd", "#"}
_PREFIX = re.compile(r"\w+=.*|sudo|env|time|timeout|nohup|\d+[smh]?|-.*")


def command_of(tool: str, arguments: Any) -> str | None:
    """The command line of a call to a shell tool."""
    if tool.lower() not in _SHELL_TOOLS:
        return None
    command = arguments
    if isinstance(arguments, dict):
        command = arguments.get("command") or arguments.get("cmd") or arguments.get("keystrokes")
    if isinstance(command, list):
        words = [str(word) for word in command]
        return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else " ".join(words)
    return command if isinstance(command, str) else None


@lru_cache(maxsize=256)
def program_of(command: str) -> str | None:
    """The first program that does any work: `grep` in `cd src && grep -r x .`."""
    first = None
    for part in re.split(r"&&|\|\||[;|\n]", command[:1000]):
        word = next((w for w in part.strip(" (").split() if not _PREFIX.fullmatch(w)), None)
        if word and word not in _PREPARATION and not word.startswith("#"):
            return word.rpartition("/")[2][:40] or word
        first = first or word
    return first
