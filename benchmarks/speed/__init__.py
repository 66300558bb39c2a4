"""How fast tracelens is: `python -m benchmarks.speed --help`."""
