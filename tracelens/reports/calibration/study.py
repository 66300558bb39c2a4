"""Choosing which labels count, and scoring every grader on them."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from tracelens.labels import labelled_prefix
from tracelens.labels.verdicts import JudgeVersion
from tracelens.model import HARNESS, OUTCOME, Problem, Summary, Verdict
from tracelens.model.facts import Split
from tracelens.reports.calibration import pass_rates
from tracelens.reports.calibration.cases import Case, Grader
from tracelens.reports.calibration.report import Calibration, CriterionReport, GraderReport
from tracelens.reports.calibration.reviewers import Opinion, reviewers_of
from tracelens.reports.calibration.scoring import Labelled, Score, flags_as_predictors
from tracelens.reports.calibration.sufficiency import labels_to_tell, standing
from tracelens.reports.calibration.versions import Change


@dataclass(frozen=True, kw_only=True)
class Study:
    cases: Sequence[Case]
    """Those that the filter lets through, in every split."""
    good_enough: float
    criterion: str | None = None
    grader: str | None = None
    split: Split | None = None
    order: Sequence[Case] | None = None
    """The whole sample, whatever the filter. Without one, every label counts."""
    drawn_from: Sequence[Case] | None = None
    """The runs of which the user says that the labelled ones are a random few."""
    filter: str = ""
    biasing_terms: Sequence[str] = ()
    versions: Sequence[JudgeVersion] = ()
    looked_at_test: Set[str] = frozenset()
    """Ids of versions."""
    opinion: Opinion = lambda label: label.verdict

    def report(self, first: str = OUTCOME, problems: Sequence[Problem] = ()) -> Calibration:
        given = {x.criterion for case in self.cases for x in case.labels if x.verdict}
        labelled = sorted(given, key=lambda name: (name != first, name))
        return Calibration(
            criteria=[self._criterion(name) for name in labelled if self.criterion in (None, name)],
            split=self.split,
            filter=self.filter,
            random=self._random,
            biasing_terms=self.biasing_terms,
            good_enough=self.good_enough,
            labelled_criteria=labelled,
            graded_criteria=sorted({grader.criterion for grader in self.graders}),
            problems=problems,
        )

    @cached_property
    def graders(self) -> list[Grader]:
        """Judge versions from the oldest, after the other graders."""
        present = {grader for case in self.cases for grader in case.verdicts}
        others = (grader for grader in present if not grader.is_version)
        return [
            *sorted(others, key=lambda grader: (grader.name == HARNESS, grader.name)),
            *(grader for grader in self._versions if grader in present),
        ]

    @cached_property
    def _versions(self) -> dict[Grader, JudgeVersion]:
        return {Grader(v.criterion, v.grader, is_version=True): v for v in self.versions}

    @property
    def _random(self) -> bool:
        return (self.order, self.drawn_from) != (None, None) and not self.biasing_terms

    @cached_property
    def _sampled(self) -> set[Case]:
        return set(self.cases).intersection(self.order or self.drawn_from or ())

    def _criterion(self, name: str) -> CriterionReport:
        headline = overall = Labelled.among(self.cases, name, "all")
        if self.order is not None:
            # The prefix is found first: a run that is filtered out still ends it.
            runs = (Summary(digest=case.digest, labels=list(case.labels)) for case in self.order)
            prefix = self.order[: len(labelled_prefix(runs, name))]
            headline = Labelled.among((c for c in prefix if c in self._sampled), name, "sample")
        graders = [
            self._grader(grader, headline, overall)
            for grader in self.graders
            if grader.criterion == name and self.grader in (None, grader.name)
        ]
        looked = self.looked_at_test | {self._versions[g].id for g in looks_at_test(graders)}
        headline, overall = (_in(self.split, labels) for labels in (headline, overall))
        return CriterionReport(
            name,
            headline,
            overall,
            sampled=sum(self.split in (None, case.split) for case in self._sampled),
            graders=graders,
            flags=flags_as_predictors(_preferred(headline, overall)) if name == OUTCOME else {},
            reviewers=reviewers_of(overall, self.opinion),
            test_looks=sum(v.id in looked for v in self.versions if v.criterion == name),
        )

    def _grader(self, grader: Grader, headline: Labelled, overall: Labelled) -> GraderReport:
        split = self.split or ("dev" if grader.is_version else None)
        headline, overall = _in(split, headline), _in(split, overall)
        withheld = self._withheld(grader)

        def said(case: Case) -> Verdict | None:
            return None if withheld else case.verdicts.get(grader)

        score = Score(headline, said)
        pass_rate, experiments = None, []
        if self._random and not withheld:
            runs = [case for case in self.cases if split in (None, case.split)]
            pass_rate = pass_rates.of_sample(score, [c for c in runs if c in self._sampled])
            experiments = pass_rates.by_experiment(score, runs, self._sampled)
        previous = None if withheld else self._previous(grader)
        return GraderReport(
            grader,
            split,
            score,
            Score(overall, said),
            standing(score.table, self.good_enough),
            labels_to_tell(score.table, self.good_enough),
            sum(split in (None, case.split) for case in self.cases) - len(headline.verdicts),
            pass_rate,
            experiments,
            previous and Change.between(previous, grader, _preferred(headline, overall)),
            withheld,
        )

    def _withheld(self, grader: Grader) -> bool:
        return self.split == "train" and grader.is_version and bool(self._versions[grader].examples)

    def _previous(self, grader: Grader) -> Grader | None:
        earlier = self.graders[: self.graders.index(grader)]
        versions = [g for g in earlier if g.is_version and g.criterion == grader.criterion]
        return next((g for g in reversed(versions) if not self._withheld(g)), None)


def looks_at_test(reports: Sequence[GraderReport]) -> set[Grader]:
    """The judge versions whose performance on the test split these reports give away."""
    shown = [r for r in reports if r.grader.is_version and r.split == "test"]
    compared = (r.grader._replace(name=r.change.previous) for r in shown if r.change)
    return {report.grader for report in shown if report.overall.table.n}.union(compared)


def _in(split: Split | None, labelled: Labelled) -> Labelled:
    return labelled.within(lambda case: split in (None, case.split))


def _preferred(headline: Labelled, overall: Labelled) -> Labelled:
    return headline if headline.verdicts else overall
