"""Every key. The footer, the help, the palette and the manual are all made from these."""

from textual.binding import Binding

REPORTS = ("failures", "scorecard", "compare", "calibrate")
"""Each is a module in `screens`, with a class of the same name."""
TABS = ("review", *REPORTS)


def _key(keys: str, action: str, label: str, meaning: str) -> Binding:
    """`label` is its word in the footer. Its id, for remapping, is spelt from its action."""
    words = action.removeprefix("app.").replace("('", "_").removesuffix("')")
    return Binding(keys, action, label, id=words, tooltip=meaning)


LABELLING = [
    _key("p", "label('pass')", "pass", "Label pass, and go on"),
    _key("f", "label('fail')", "fail", "Label fail, and go on"),
    _key("u", "label('unknown')", "unsure", "Label unsure, and go on"),
    _key("m", "note", "note", "Write a note on the run"),
    _key("M", "note_step", "", "Write a note that points at this step"),
    _key("t", "tag", "tag", "Tag with a failure mode, or name a new one"),
    _key("z", "undo", "undo", "Undo the last change"),
    _key("c", "next_criterion", "criterion", "Switch to the next criterion"),
    _key("C", "choose_criterion", "", "Choose a criterion, or name a new one"),
    _key("a", "all_criteria", "", "Ask every criterion before going on, or stop that"),
    _key(
        "right_square_bracket,right",
        "next_run",
        "next",
        "Next run; in the blind queue, skipping one saves unsure",
    ),
    _key("left_square_bracket,left", "previous_run", "", "Previous run"),
]
MOVING = [
    _key("down,j", "down", "down", "Down"),
    _key("up,k", "up", "", "Up"),
    _key("pagedown,space", "page_down", "", "A page down"),
    _key("pageup", "page_up", "", "A page up"),
    _key("home,g", "top", "", "To the top"),
    _key("end,G", "bottom", "", "To the end"),
]
READING = [
    _key("enter", "fold", "fold", "Fold or unfold; on a check, go to its evidence"),
    _key("o", "unfold_all", "unfold all", "Unfold everything, or fold it again"),
    _key("s", "search", "search", "Search in this run"),
    _key("full_stop", "next_match", "", "Next match"),
    _key("comma", "previous_match", "", "Previous match"),
    _key("y", "copy", "copy", "Copy this step"),
    _key("R", "reveal", "", "Reveal credentials, or mask them again"),
]
AGENTS = [_key("A", "next_agent", "", "Narrow to one agent, then to the next")]
REVIEW = [
    _key("n", "next_flag", "flag", "Next flag, here or in a later run"),
    _key("N", "previous_flag", "", "Previous flag in this run"),
    _key("slash", "filter", "filter", "Filter the runs"),
    _key("O", "sort", "", "Order the runs"),
    _key("v", "source", "source", "View the source record"),
    _key("F", "mark_fallback", "", "Mark this call's tool as fallback, or unmark it"),
    _key("S", "mark_silent", "", "Mark this call's tool as silent, or unmark it"),
    _key("tab,shift+tab", "switch_pane", "", "Move between the list and the run"),
    _key("l", "toggle_list", "", "Hide or show the list"),
]
REPORT = [
    _key("enter", "open", "open", "Open the runs behind this figure"),
    _key("right,tab", "next_figure", "next figure", "Next figure"),
    _key("left,shift+tab", "previous_figure", "", "Previous figure"),
    _key("slash", "filter", "filter", "Filter the runs"),
    _key("y", "copy", "copy", "Copy the report as Markdown"),
]
FAILURES = [
    _key("t", "tag", "tag", "Tag with a failure mode, or name a new one"),
    _key("r", "rename_mode", "rename, merge", "Rename this mode, or merge it into another"),
    _key("C", "mode_to_criterion", "to criterion", "Make this mode a criterion"),
    _key("z", "undo", "undo", "Undo the last change"),
]
SCORECARD = [
    _key("B", "group_by", "group by", "Group by another field"),
    _key("W", "cluster", "", "Cluster intervals by world, or by task again"),
]
COMPARE = [_key("B", "choose_base", "base", "Choose the experiments to compare")]
PAIR = [_key("d", "review_pair", "review both", "Open these two runs in Review")]
CALIBRATE = [
    _key("c", "next_criterion", "criterion", "Switch to the next criterion"),
    _key("L", "all_labels", "all labels", "Count all labels, or only the blind sample"),
    _key("x", "choose_split", "split", "Choose a split"),
    _key("J", "judge", "judge", "Run the configured judge in the background, or stop it"),
]
SCREENS = [
    _key("b", "app.blind_queue", "blind queue", "Label a random sample, with verdicts hidden"),
    _key("e", "export", "export", "Export labels, examples or regression items"),
    *(_key(str(n), f"app.go('{tab}')", "", tab.title()) for n, tab in enumerate(TABS, 1)),
    _key("w", "app.warnings", "", "List the warnings"),
]
EVERYWHERE = [
    _key("escape", "back", "back", "Go back"),
    _key("colon,ctrl+p", "app.palette", "", "Find any action by name"),
    _key("T", "app.choose_theme", "", "Choose a theme"),
    _key("question_mark", "app.help", "help", "List the keys that work here"),
    _key("q,ctrl+c,ctrl+q", "app.quit", "quit", "Quit"),
]

GROUPS = {
    "Labelling": LABELLING,
    "Review": REVIEW,
    "Reading": READING,
    "Several agents": AGENTS,
    "Reports": REPORT,
    "Failures": FAILURES,
    "Scorecard": SCORECARD,
    "Compare": COMPARE,
    "Two runs": PAIR,
    "Calibrate": CALIBRATE,
    "Moving": MOVING,
    "Screens": SCREENS,
    "Everywhere": EVERYWHERE,
}
TOGETHER = [
    [*own, *MOVING, *SCREENS, *EVERYWHERE]
    for own in (
        [*LABELLING, *READING, *AGENTS, *REVIEW],
        [*READING, *PAIR],
        *([*REPORT, *extra] for extra in (FAILURES, SCORECARD, COMPARE, CALIBRATE)),
    )
]
"""The sets of keys that work at the same time, and so must not clash."""
NEVER_WAIT = {"filter", "sort", *(key.id for key in (*SCREENS, *EVERYWHERE))}
"""Keys that do not act on what is being found or built."""
BY_ID = {key.id or "": key for group in GROUPS.values() for key in group}
