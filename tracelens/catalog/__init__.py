"""A disposable index of what each source file says. Deleting it loses nothing."""

from tracelens.catalog.catalog import Catalog, FileReport, Progress
from tracelens.catalog.database import Identity

__all__ = ["Catalog", "FileReport", "Identity", "Progress"]
