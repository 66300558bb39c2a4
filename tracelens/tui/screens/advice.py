"""What the screens say when there is nothing else to show, and the hints in their dialogs."""

from typing import TYPE_CHECKING

from rich.text import Text

from tracelens.text.clean import one_line, plural
from tracelens.tui.selection import Selection, Wanted

if TYPE_CHECKING:
    from tracelens.tui.app import Tracelens

FILTERS = [
    "is:fail  is:suspect  is:unlabelled  is:disagreement  flag:empty  tool:sql_*",
    "category:happy  calls>10  agent:lead  mode:*  any text;  - negates, a,b is either",
]
NO_TIERS = (
    "No call has a tier. Press F on a call to mark its tool as a fallback, pass --fallback GLOB, "
    'or log "tier": "fallback" with the call.'
)
SOURCE_ORDER = "source order"
ORDERS = {
    SOURCE_ORDER: "by path, then position in the file",
    "flags": "those most worth a look first",
    "-calls": "most calls first",
    "-tokens": "most tokens first",
    "-seconds": "slowest first",
    "score": "lowest score first",
    "task": "trials and experiments of a task together",
}


def for_review(lens: "Tracelens", selection: Selection, finished: bool) -> list[Text]:
    if finished and selection.cursor + 1 < len(selection.keys):
        return _page(lens, "More runs have arrived.", next_run="goes on to them")
    if finished:
        everything = selection.wanted == Wanted()
        return _page(
            lens,
            f"You have finished {'the last run' if everything else 'this list'}.",
            go_calibrate="measures the graders against your labels",
            go_failures="groups your notes into failure modes",
            blind_queue="labels a random sample, for figures without bias",
            export="exports the labels",
            previous_run="goes back to the last run",
            **{} if everything else {"back": "leaves this list"},
        )
    if selection.searching or lens.indexer.progress:
        return _page(lens, "Looking…", back="stops the search")
    if len(lens.workspace):
        matching = f"None of the {plural(len(lens.workspace), 'run')} matches."
        lines = _page(lens, matching, filter="changes the filter", back="shows every run")
        untiered = "fallback" in selection.wanted.filter and not lens.workspace.catalog.tiered
        return [*lines, Text(), Text(NO_TIERS if untiered else "")]
    lines = _page(lens, "There are no runs here yet.", quit="quits")
    waiting = "They will appear as they are written. " * lens.indexer.watching
    return [*lines, Text(), Text(f"{waiting}`tracelens formats` says why a file is passed over.")]


def for_blind_queue(lens: "Tracelens", missing: int) -> list[Text]:
    return _page(
        lens,
        f"The queue waits for {plural(missing, 'run')} that cannot be found any more."
        if missing
        else "You have labelled the whole sample.",
        back="leaves the queue; the Calibrate screen then has the figures",
        next_criterion="switches to another criterion",
        previous_run="goes back to the last run",
    )


def _page(lens: "Tracelens", headline: str, **actions: str) -> list[Text]:
    lines = [Text(one_line(headline), "strong"), Text()]
    for action, does in actions.items():
        lines.append(Text.assemble((f"{lens.key_for(action):>3}  ", "heading"), does))
    return lines
