"""Choosing a failure mode for a run."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from tracelens.model import Summary
from tracelens.workspace.labelling import Labelling

if TYPE_CHECKING:
    from tracelens.tui.app import Tracelens


async def choose_mode(
    lens: "Tracelens", labelling: Labelling, run: Summary, saved: Callable[[str], object]
) -> None:
    workspace = lens.workspace
    labels = workspace.store.labels_on(run.digest)
    own = {mode for label in labels if label.reviewer == workspace.reviewer for mode in label.modes}
    known = sorted({mode for label in workspace.labels() for mode in label.modes}, key=str.lower)

    def toggle(mode: str) -> None:
        labelling.toggle_mode(run, mode)
        saved(f"Removed the tag {mode}." if mode in own else f"Saved the tag {mode}.")

    choices = {mode: "✓ tagged" if mode in own else "" for mode in known}
    await lens.choose("Failure mode", choices, toggle, new="new mode")
