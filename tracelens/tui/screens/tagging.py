"""Choosing a failure mode for a run."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from tracelens.model import Summary

if TYPE_CHECKING:
    from tracelens.tui.app import Tracelens


async def choose_mode(
    lens: "Tracelens", run_now: Callable[[], Summary], saved: Callable[[Summary, str], object]
) -> None:
    """The run is asked for again at the end, since it may have grown in the meantime."""
    workspace, run = lens.workspace, run_now()
    labels = workspace.store.labels_on(run.digest)
    own = {mode for label in labels if label.reviewer == workspace.reviewer for mode in label.modes}
    known = sorted({mode for label in workspace.labels() for mode in label.modes}, key=str.lower)

    def toggle(mode: str) -> None:
        lens.labelling.toggle_mode(run := run_now(), mode)
        saved(run, f"Removed the tag {mode}." if mode in own else f"Saved the tag {mode}.")

    choices = {mode: "✓ tagged" if mode in own else "" for mode in known}
    await lens.choose("Failure mode", choices, toggle, new="new mode")
