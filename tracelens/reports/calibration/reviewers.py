"""How far the reviewers agree with each other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tracelens.labels.history import Labels
from tracelens.model import Label, Verdict
from tracelens.model.label import in_conflict
from tracelens.reports.calibration.cases import Case
from tracelens.reports.calibration.scoring import Labelled, plain
from tracelens.stats.agreement import Confusion, krippendorff_alpha
from tracelens.stats.estimate import Estimate, wilson

Opinion = Callable[[Label], Verdict | None]


@dataclass(frozen=True)
class Reviewers:
    names: Sequence[str]
    shared: Sequence[Case]
    """Runs that at least two of them passed or failed."""
    unanimous: Estimate | None
    kappa: Estimate | None
    """For two reviewers."""
    alpha: float | None
    """For more."""
    conflicts: Sequence[Case]
    """Not settled yet."""

    def to_json(self) -> dict[str, Any]:
        return {
            "names": list(self.names),
            "shared": len(self.shared),
            "agreement": plain(self.unanimous),
            "kappa": plain(self.kappa),
            "alpha": plain(None if self.alpha is None else Estimate(self.alpha)),
            "conflicts": [case.id for case in self.conflicts],
        }


def reviewers_of(labelled: Labelled, opinion: Opinion) -> Reviewers | None:
    """None unless some run has been labelled twice."""
    labels = {case: case.labels_on(labelled.criterion) for case in labelled.verdicts}
    votes = {
        case: {x.reviewer: said for x in given if (said := opinion(x)) in ("pass", "fail")}
        for case, given in labels.items()
    }
    shared = {case: cast for case, cast in votes.items() if len(cast) > 1}
    if not shared:
        return None
    names = sorted({name for cast in shared.values() for name in cast})
    rows = [[cast.get(name) for name in names] for cast in shared.values()]
    counts = [(row.count("fail"), row.count("pass")) for row in rows]
    cells = (rows.count([a, b]) for a in ("fail", "pass") for b in ("fail", "pass"))
    return Reviewers(
        names,
        list(shared),
        unanimous=wilson(sum(0 in count for count in counts), len(counts)),
        kappa=Confusion(*cells).kappa if len(names) == 2 else None,
        alpha=krippendorff_alpha(counts) if len(names) > 2 else None,
        conflicts=[case for case, given in labels.items() if in_conflict(given)],
    )


def before_settling(store: Labels, label: Label) -> Verdict | None:
    """What a reviewer said unaided: settling a conflict must not raise the agreement."""
    if not label.settles or label.origin == "import":
        return label.verdict
    history = {x.id: x for x in store.history(label.digest, label.criterion, label.reviewer)}
    earlier: Label | None = label
    while earlier and earlier.settles:
        earlier = history.pop(earlier.replaces or "", None)
    return earlier.verdict if earlier else None
