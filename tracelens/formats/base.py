"""The two kinds of reader."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from tracelens.errors import TracelensError
from tracelens.model import GradeRow, Run

if TYPE_CHECKING:
    from tracelens.formats.source import Source


class Unreadable(TracelensError):
    """It looks like a known format but cannot be read. The message becomes a warning."""


class PassedOver(Exception):
    """It holds no run, and that is in order. The message is shown by `tracelens formats`."""


class Format:
    name: str


class RecordFormat(Format, ABC):
    """Runs that each lie within one JSON record: a file's object, an array's element or a line."""

    @abstractmethod
    def matches(self, record: dict[str, Any]) -> bool:
        """Asked of every record of every file, so it looks at a few keys only."""

    def split(self, record: dict[str, Any]) -> Sequence[Any]:
        """What `read` is given, one part a run, for records that hold several."""
        return (record,)

    @abstractmethod
    def read(self, part: Any, source: "Source") -> Run | GradeRow: ...


class FileFormat(Format, ABC):
    """Runs that are spread over a file's records, or a file that is not JSON."""

    @abstractmethod
    def matches(self, source: "Source") -> bool:
        """Asked once a file, before any record format. Decide from `source.head` or `.magic`."""

    @abstractmethod
    def scan(self, source: "Source") -> Iterator[tuple[Any, Run] | GradeRow]:
        """Each run with a locator: any JSON value by which `load` finds it again."""

    def load(self, source: "Source", locator: Any) -> Run:
        """One run again. Override this where scanning the whole file would be slow."""
        for found in self.scan(source):
            if isinstance(found, tuple) and found[0] == locator:
                return found[1]
        raise Unreadable("the run is no longer in this file")
