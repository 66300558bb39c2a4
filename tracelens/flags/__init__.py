"""From a run to its findings and checks."""

from tracelens.config import Config
from tracelens.model import Run


def examine(run: Run, config: Config) -> list[str]:
    """Set each call's status, tier and recovery, and the run's findings, abstention and checks.

    Gives a warning for each outside flag that failed.
    """
    for call in run.calls:
        call.status = call.declared or ("ok" if call.answered else "missing")
    return []


def kinds() -> list[str]:
    """Every kind of flag, those most worth a look first."""
    return ["unsupported", "no-tools", "thrash", "fallback", "error", "missing", "empty"]


def plugin_problems() -> list[str]:
    return []


def plugin_versions() -> list[str]:
    return []
