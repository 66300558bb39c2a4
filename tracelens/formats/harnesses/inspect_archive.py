"""The zip file of an Inspect `.eval` log, read one sample at a time."""

import copy
import re
import sys
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tracelens.formats import values
from tracelens.formats.base import Unreadable
from tracelens.formats.records import MAX_RECORD
from tracelens.text.jsonio import decode

if TYPE_CHECKING:
    from zipfile import ZipInfo

_TOO_LARGE = f"unpacks to more than the limit of {MAX_RECORD // 2**20} MB"
_STORED, _DEFLATE, _ZSTANDARD = 0, 8, 93
_HEADERS = ("header.json", "_journal/start.json")
"""An unfinished log has only the second."""
_MEMBER = re.compile(
    r"(?P<sample>samples/.*_epoch_\d+)"
    r"(?:/(?P<part>sample|metadata|messages|events|attachments)(?:/(?P<start>\d+))?)?\.json",
    re.DOTALL,
)
_LIKE_A_SAMPLE = re.compile(r"(?!.*_epoch_\d+/|_journal/|__MACOSX/)(samples/|.*_epoch_).*[^/]$")

Parts = dict[str | None, dict[int, "ZipInfo"]]
"""A sample's members: each part's pieces by their first position. A flat sample is part None."""


class Archive:
    def __init__(self, path: Path) -> None:
        import zipfile

        try:
            self._zip = zipfile.ZipFile(path)
        except zipfile.BadZipFile:
            raise Unreadable("a cut-off zip file, or one that is still being written") from None
        # Where a name appears twice, as after a retry, the later member is the valid one.
        members = {member.filename: member for member in self._zip.infolist()}
        header = next((members[name] for name in _HEADERS if name in members), None)
        if header is None:
            raise Unreadable("a zip file without the header of an Inspect log")
        self.header = values.mapping(self._value(header))
        self.samples: dict[str, Parts] = {}
        self.strays: list[str] = []
        """Members that seem to be samples, under names of no known layout."""
        for name, member in members.items():
            if found := _MEMBER.fullmatch(name):
                parts = self.samples.setdefault(found["sample"], {})
                parts.setdefault(found["part"], {})[int(found["start"] or 0)] = member
            elif _LIKE_A_SAMPLE.match(name):
                self.strays.append(name)

    def sample(self, name: str) -> Any:
        """A sample in its flat form, however it is stored."""
        parts = self.samples[name]
        if None in parts:
            return self._value(parts[None][0])
        if "sample" not in parts:
            raise Unreadable("its sample.json is missing")
        if sum(m.file_size for pieces in parts.values() for m in pieces.values()) > MAX_RECORD:
            raise Unreadable(_TOO_LARGE)
        sample = values.mapping(self._value(parts["sample"][0]))
        pool, events, attachments = (
            self._sequence(parts.get(part, {})) for part in ("messages", "events", "attachments")
        )
        ranges = sample.pop("message_refs", [(0, len(pool))])
        if any(end > len(pool) for _, end in ranges):
            raise Unreadable("some of its messages are missing")
        return sample | {
            "messages": [message for start, end in ranges for message in pool[start:end]],
            "events": events,
            "attachments": {str(index): text for index, text in enumerate(attachments)},
            "metadata": self._value(parts["metadata"][0]) if "metadata" in parts else {},
        }

    def _sequence(self, pieces: dict[int, "ZipInfo"]) -> list[Any]:
        items: list[Any] = []
        for start in sorted(pieces):
            if start != len(items):
                raise Unreadable(f"the piece before {pieces[start].filename} is missing")
            items += self._value(pieces[start])
        return items

    def _value(self, member: "ZipInfo") -> Any:
        """No more is unpacked than the member declares, so the limit holds for one that lies."""
        import zipfile

        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        if member.file_size > MAX_RECORD:
            raise Unreadable(_TOO_LARGE)
        if member.compress_type not in (_STORED, _DEFLATE, _ZSTANDARD):
            raise Unreadable(f"unknown zip compression method {member.compress_type}")
        in_frames = member.compress_type == _ZSTANDARD
        try:
            with self._zip.open(_as_stored(member) if in_frames else member) as file:
                data = (zstd.ZstdFile(file) if in_frames else file).read(member.file_size)
            if zlib.crc32(data) != member.CRC:
                raise zipfile.BadZipFile("wrong checksum")
            return decode(data)
        except (zipfile.BadZipFile, zlib.error, zstd.ZstdError, EOFError, ValueError) as error:
            raise Unreadable(f"damaged zip member: {str(error) or 'cut off'}") from None


def _as_stored(member: "ZipInfo") -> "ZipInfo":
    """For its packed bytes: zipfile stops after one Zstandard frame, and Inspect writes several."""
    stored = copy.copy(member)
    stored.compress_type, stored.file_size = _STORED, member.compress_size
    del stored.CRC
    return stored
