"""The account of each file as a document."""

from collections.abc import Sequence
from pathlib import Path

from tracelens.render.document import Cell, Document, Paragraph, Span, Table
from tracelens.reports.files import FileAccount
from tracelens.text.clean import plural

_MOST_PROBLEMS = 3


def files_document(accounts: Sequence[FileAccount], folder: Path) -> Document:
    used = sum(bool(account.formats) for account in accounts)
    broken = sum(bool(account.problems and not account.formats) for account in accounts)
    total = (
        f"{plural(sum(account.runs for account in accounts), 'run')} from {plural(used, 'file')}; "
        f"{len(accounts) - used - broken:,} passed over, {broken:,} unreadable."
    )
    rows: list[list[Cell]] = [
        [account.path.removeprefix(f"{folder}/"), _account(account)] for account in accounts
    ]
    return [Table(["file", "read as"], rows), Paragraph(total)] if rows else [Paragraph(total)]


def _account(account: FileAccount) -> list[Span]:
    counts = [plural(n, noun) for n, noun in ((account.runs, "run"), (account.grades, "row")) if n]
    parts = [Span(f"{', '.join(account.formats)}: {', '.join(counts)}", "good")] if counts else []
    for what, count in account.passed_over.items():
        parts.append(Span(f"passed over: {what}{f' ({count:,})' if count > 1 else ''}", "muted"))
    parts += [Span(f"warning: {cause}", "warn") for cause in account.problems[:_MOST_PROBLEMS]]
    if more := account.problems[_MOST_PROBLEMS:]:
        parts.append(Span(plural(len(more), "more warning"), "warn"))
    parts = parts or [Span("passed over: it holds no runs", "muted")]
    return [span for part in parts for span in (Span("\n"), part)][1:]
