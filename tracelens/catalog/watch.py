"""Waiting for something to change on disk."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import Event

from tracelens.catalog.walk import NEVER_RUNS
from tracelens.formats.source import stamp_of
from tracelens.places import STORE_NAME, cache_folder

_BEAT_MS = 300
_IGNORED = {*NEVER_RUNS, STORE_NAME}


def changes(paths: Sequence[Path], stop: Event) -> Iterator[bool]:
    """Several times a second, whether anything under the paths or beside them has changed.

    The first answer is yes, for what happened before the watch began.
    """
    from watchfiles import watch

    cache = str(cache_folder().absolute())

    def matters(_: object, path: str) -> bool:
        return not path.startswith(cache) and _IGNORED.isdisjoint(Path(path).parts[-4:-1])

    # A lone file is checked by its stamp: watching its folder could mean a whole home folder.
    folders = [path for path in paths if path.is_dir()]
    files = [path for path in paths if path not in folders]
    beats: Iterator[object] = _always_or_never(stop, changed=False)
    if folders:
        beats = watch(
            *folders,
            watch_filter=matters,
            debounce=_BEAT_MS,
            rust_timeout=_BEAT_MS,
            yield_on_timeout=True,
            stop_event=stop,
            ignore_permission_denied=True,
        )
    stamps = None
    try:
        for events in beats:
            before, stamps = stamps, [_stamps_around(path) for path in files]
            yield bool(events) or stamps != before
    except (OSError, RuntimeError):  # The system has run out of watches: look every time.
        yield from _always_or_never(stop, changed=True)


def _always_or_never(stop: Event, *, changed: bool) -> Iterator[bool]:
    while not stop.wait(_BEAT_MS / 1000):
        yield changed


def _stamps_around(file: Path) -> list[str]:
    tables = [*file.parent.glob("*.[ct]sv"), *file.parent.glob("*grade*")]
    return [stamp_of(path) for path in (file, file.parent, *tables)]
