from pathlib import Path

from scripts.make_samples.experiments import write_samples

write_samples(Path(__file__).parents[2] / "samples")
