"""Printing: data on stdout, everything else on stderr."""

import io
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from tracelens.text.clean import one_line
from tracelens.text.jsonio import printable

if TYPE_CHECKING:
    from rich.console import Console

    from tracelens.render.document import Document

_PIPED_WIDTH = 120


def warn(message: object) -> None:
    click.echo(f"warning: {one_line(str(message), 2000)}", err=True)


def tell(message: str) -> None:
    click.echo(one_line(message, 2000), err=True)


def print_json(records: Iterable[Any]) -> None:
    out = sys.stdout.buffer
    for record in records:
        out.write(printable(record) + b"\n")
    out.flush()


def print_document(document: "Document", *, markdown: bool = False) -> None:
    from tracelens.render.markdown import as_markdown
    from tracelens.render.styled import Drawing

    if markdown:
        click.echo(as_markdown(document).encode(), nl=False)
    else:
        out = console()
        out.print(Drawing(document, out.width).whole)


def console() -> "Console":
    import shutil

    from rich.console import Console

    from tracelens.render.tones import tones

    class Quiet(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    width = shutil.get_terminal_size((_PIPED_WIDTH, 24)).columns
    return Quiet(theme=tones(), width=width, markup=False, emoji=False, highlight=False)
