"""Score `thrash` against people's labels of repeated actions.

    python -m benchmarks.repetition FOLDER

FOLDER holds `trajectories.jsonl` and `human.csv`, made from the study by Islem Bouzenia and
Michael Pradel (https://github.com/sola-st/llm-agents-study).
"""

import argparse
import csv
import json
from collections import Counter
from pathlib import Path
from typing import Any

from tracelens.config import Config
from tracelens.flags import examine
from tracelens.formats import Transcript
from tracelens.model import Run


def run_of(record: dict[str, Any]) -> Run:
    """The data keeps each result's start and a digest of the whole: together they stand for it."""
    transcript = Transcript()
    for step in record["steps"]:
        transcript.turn()
        call = transcript.call(step["tool"], step["arguments"])
        if step["result_start"] is not None:
            transcript.answer(call, step["result_start"] + step["result_digest"])
    return transcript.run(record["run_id"], id=record["run_id"])


def baseline(run: Run) -> bool:
    """The same call with the same result three times."""
    tries = Counter(json.dumps([c.tool, c.arguments, c.result], sort_keys=True) for c in run.calls)
    return max(tries.values(), default=0) >= 3


def thrash(run: Run) -> bool:
    examine(run, Config())
    return any(finding.kind == "thrash" for finding in run.findings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with (folder / "human.csv").open(encoding="utf-8") as labels:
        repeats = {
            row["run_id"]: row["verdict"] == "fail"
            for row in csv.DictReader(labels)
            if row["criterion"] == "run_has_no_repetition"
        }
    with (folder / "trajectories.jsonl").open(encoding="utf-8") as lines:
        runs = [run_of(json.loads(line)) for line in lines]
    totals = Counter(repeats[run.id] for run in runs)
    for rule in (baseline, thrash):
        flagged = Counter(repeats[run.id] for run in runs if rule(run))
        print(
            f"{rule.__name__:<9} caught {flagged[True]} of {totals[True]}, "
            f"false alarms {flagged[False]} of {totals[False]}"
        )


if __name__ == "__main__":
    main()
