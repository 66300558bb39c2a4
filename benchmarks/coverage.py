"""How often the judge report's 95% intervals hold the truth, after biased labelling.

Each repeat makes up a batch of runs with a known failure rate and a judge with known errors, and
writes it to disk. A scripted reviewer first labels runs that the judge failed, as people do, and
then works through the blind sample. Everything between the file and the figures is the product's.

    python -m benchmarks.coverage [--repeats N]
"""

import json
import os
import sys
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import click

from tracelens.model import Verdict
from tracelens.reports.calibration import calibrate
from tracelens.stats.estimate import Estimate
from tracelens.workspace import Workspace
from tracelens.workspace.labelling import Labelling

RUNS, HAND_PICKED, BLIND = 500, 60, 100
LATER_RUNS = 200
LEAST_COVERAGE = 0.92
POOLED = "TNR, all labels"


@dataclass(frozen=True)
class World:
    failing: float
    tpr: float
    tnr: float

    @property
    def kappa(self) -> float:
        judge_fails = self.failing * self.tpr + (1 - self.failing) * (1 - self.tnr)
        observed = self.failing * self.tpr + (1 - self.failing) * self.tnr
        by_chance = self.failing * judge_fails + (1 - self.failing) * (1 - judge_fails)
        return (observed - by_chance) / (1 - by_chance)


WORLDS = (World(0.1, 0.91, 0.88), World(0.3, 0.81, 0.85), World(0.2, 0.60, 0.84))


def write_runs(path: Path, count: int, failing: float, world: World, random: Random) -> None:
    with path.open("w") as file:
        for _ in range(count):
            failed = random.random() < failing
            caught = random.random() < (world.tpr if failed else 1 - world.tnr)
            verdict = "fail" if caught else "pass"
            run = {
                "id": f"{random.getrandbits(64):x}",
                "experiment": path.stem,
                "messages": [{"role": "user", "content": "Please help."}],
                "grades": [{"criterion": "outcome", "verdict": verdict, "grader": "judge"}],
                "failed_in_truth": failed,
            }
            print(json.dumps(run), file=file)


def label(workspace: Workspace) -> None:
    truth: dict[str, Verdict] = {
        run.digest: "fail" if run.metadata["failed_in_truth"] else "pass"
        for run in workspace.summaries()
    }
    labelling = Labelling(workspace)
    for run in list(islice(workspace.summaries("is:fail"), HAND_PICKED)):
        labelling.give(run, truth[run.digest])
    sample = workspace.store.samples.draw(workspace.unsampled(), workspace.reviewer)
    for run in list(workspace.at(workspace.keys_of(sample.digests[:BLIND]))):
        if not run.labels:
            labelling.give(run, truth[run.digest], "queue")


def trial(world: World, random: Random) -> dict[str, tuple[Estimate | None, float]]:
    """Each figure of one report, with the truth that it should hold."""
    later_failing = world.failing + 0.15
    with TemporaryDirectory() as scratch:
        os.environ["TRACELENS_CACHE_DIR"] = str(Path(scratch, "cache"))
        folder = Path(scratch, "runs")
        folder.mkdir()
        write_runs(folder / "first.jsonl", RUNS, world.failing, world, random)
        with Workspace([folder], reviewer="scripted") as workspace:
            label(workspace.index())
            write_runs(folder / "later.jsonl", LATER_RUNS, later_failing, world, random)
            (report,) = calibrate(workspace.index()).graders
    table, (later,) = report.headline.table, report.experiments
    return {
        "TPR": (table.tpr, world.tpr),
        "TNR": (table.tnr, world.tnr),
        "kappa": (table.kappa, world.kappa),
        "pass rate": (report.pass_rate and report.pass_rate.estimate, 1 - world.failing),
        "carried over": (later.estimate, 1 - later_failing),
        POOLED: (report.overall.table.tnr, world.tnr),
    }


def coverage(world: World, repeats: int) -> dict[str, float]:
    """A figure that the report refuses to give counts as a miss."""
    random, held = Random(repr(world)), Counter[str]()
    for _ in range(repeats):
        for name, (estimate, truth) in trial(world, random).items():
            held[name] += bool(estimate and estimate.low <= truth <= estimate.high)
    return {name: count / repeats for name, count in held.items()}


@click.command(help=__doc__)
@click.option("--repeats", default=1000, show_default=True)
def main(repeats: int) -> None:
    lowest = 1.0
    for world in WORLDS:
        shares = coverage(world, repeats)
        print(world, *(f"{name} {share:.1%}" for name, share in shares.items()), sep=" | ")
        lowest = min(lowest, *(share for name, share in shares.items() if name != POOLED))
    sys.exit(lowest < LEAST_COVERAGE)


if __name__ == "__main__":
    main()
