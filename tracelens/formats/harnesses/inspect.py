"""Inspect AI logs: `.eval` archives and `.json` files. A run is one sample in one epoch."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from tracelens.formats import values
from tracelens.formats.base import FileFormat, PassedOver, RecordFormat, Unreadable
from tracelens.formats.harnesses.inspect_archive import Archive
from tracelens.formats.harnesses.inspect_sample import run_of
from tracelens.formats.source import Source, stamp_of
from tracelens.model import Run

_VERSIONS = (None, 1, 2, 3)
_SAMPLE_KEYS = frozenset(("id", "epoch", "input", "target", "messages", "output"))
_FIRST_MEMBER = re.compile(rb"PK\x03\x04.{26}(_journal/|samples/.*_epoch_)", re.DOTALL)


class InspectArchive(FileFormat):
    name = "inspect"

    def matches(self, source: Source) -> bool:
        named = source.path.suffix.lower() == ".eval"
        return source.magic.startswith(b"PK") and (named or bool(_FIRST_MEMBER.match(source.magic)))

    def scan(self, source: Source) -> Iterator[tuple[Any, Run]]:
        archive = Archive(source.path)
        if strays := archive.strays:
            source.warn(f"zip members of no known layout ({len(strays)}), such as {strays[0]}")
        _check(archive.header, has_samples=bool(archive.samples))
        for name in archive.samples:
            try:
                yield name, run_of(archive.sample(name), archive.header, source)
            except (Unreadable, ValueError, TypeError, RecursionError) as error:
                source.warn(f"{name}: {error}")

    def load(self, source: Source, locator: Any) -> Run:
        archive = _kept_open(source.path, stamp_of(source.path))
        return run_of(archive.sample(locator), archive.header, source)


class InspectLog(RecordFormat):
    """A whole log, or one sample of an archive that was unpacked."""

    name = "inspect"

    def matches(self, record: dict[str, Any]) -> bool:
        spec = record.get("eval")
        if isinstance(spec, dict):
            return "task" in spec and "model" in spec and "messages" not in record
        return record.keys() >= _SAMPLE_KEYS and ("events" in record or "model_usage" in record)

    def split(self, record: dict[str, Any]) -> list[Any]:
        if "messages" in record:
            return [(record, None)]
        log = _unboxed(record) if isinstance(record["eval"]["task"], list) else record
        _check(log, has_samples=bool(log.get("samples")))
        return [(sample, log) for sample in log["samples"]]

    def read(self, part: tuple[dict[str, Any], dict[str, Any] | None], source: Source) -> Run:
        sample, header = part
        if header is None:
            above = source.neighbour("../header.json")
            header = next(above.objects(), {}) if above else {}
        return run_of(sample, header, source)


@lru_cache(maxsize=2)
def _kept_open(path: Path, stamp: str) -> Archive:
    """Listing the members of a large archive takes far longer than reading one."""
    return Archive(path)


def _check(header: dict[str, Any], *, has_samples: bool) -> None:
    if (version := header.get("version")) not in _VERSIONS:
        raise Unreadable(f"unknown version {version} of Inspect's log format")
    if not has_samples:
        ending = values.dig(header, "error", "message") or header.get("status") or "unfinished"
        raise PassedOver(f"an Inspect log without samples ({ending})")


def _unboxed(value: Any) -> Any:
    """Early logs of the R package vitals wrap each single value in a list."""
    if isinstance(value, dict):
        return {key: _unboxed(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    single = len(value) == 1 and not isinstance(value[0], dict | list)
    return value[0] if single else [_unboxed(item) for item in value]
