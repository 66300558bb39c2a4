"""From bytes to runs. A format is an envelope around one of the message dialects."""

from tracelens.formats.base import FileFormat, Format, PassedOver, RecordFormat, Unreadable
from tracelens.formats.source import Source
from tracelens.formats.transcript import Transcript
from tracelens.model.run import digest_of

__all__ = [
    "FileFormat",
    "Format",
    "PassedOver",
    "RecordFormat",
    "Source",
    "Transcript",
    "Unreadable",
    "digest_of",
]
