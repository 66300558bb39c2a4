"""Readers from another package, found the way an installed one is."""

import json
import os
import re
import subprocess
import sys
import tomllib

from tests.support import ROOT

FAULTY = """
from tracelens.formats import FileFormat

class Touchy(FileFormat):
    name = "touchy"
    scan = None

    def matches(self, source):
        raise KeyError("header")
"""


def test_the_documented_reader_runs_and_faulty_ones_only_warn(tmp_path):
    section = (ROOT / "docs/formats.md").read_text().partition("## A reader of your own")[2]
    module, project, line = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)
    [(group, points)] = tomllib.loads(project)["project"]["entry-points"].items()
    points |= {"touchy": "faulty:Touchy", "absent": "faulty:Absent"}
    (tmp_path / "errand_format.py").write_text(module)
    (tmp_path / "faulty.py").write_text(FAULTY)
    (tmp_path / "errands.jsonl").write_text(line)
    (package := tmp_path / "errand_format-1.0.dist-info").mkdir()
    (package / "METADATA").write_text("Name: errand-format\nVersion: 1.0\n")
    entries = (f"{name} = {reference}" for name, reference in points.items())
    (package / "entry_points.txt").write_text("\n".join([f"[{group}]", *entries]))

    done = subprocess.run(
        [sys.executable, "-m", "tracelens", "list", "--json", tmp_path / "errands.jsonl"],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    run = json.loads(done.stdout)
    assert (run["format"], run["outcome"], run["flags"]["empty"]) == ("errands", "fail", 1)
    assert "faulty:Absent" in done.stderr
    assert "touchy" in done.stderr
