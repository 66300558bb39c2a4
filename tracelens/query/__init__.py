"""The filter language."""

from tracelens.query.matching import STATES, Context, Query
from tracelens.query.syntax import QueryError, quoted, within_split

__all__ = ["STATES", "Context", "Query", "QueryError", "quoted", "within_split"]
