"""Asking a model for verdicts: the only part of tracelens that uses the network."""

from tracelens.judge.job import Job, Progress
from tracelens.judge.planning import plan

__all__ = ["Job", "Progress", "plan"]
