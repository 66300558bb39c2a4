"""The one door: the runs, grades, labels and configuration of what was opened."""

from tracelens.workspace.workspace import Workspace

__all__ = ["Workspace"]
