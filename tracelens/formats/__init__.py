"""From bytes to runs. A format is an envelope around one of the message dialects."""

from tracelens.formats.base import FileFormat, Format, PassedOver, RecordFormat, Unreadable
from tracelens.formats.source import Source
from tracelens.formats.transcript import Transcript

__all__ = [
    "FileFormat",
    "Format",
    "PassedOver",
    "RecordFormat",
    "Source",
    "Transcript",
    "Unreadable",
]
