"""promptfoo results. A run is one row: a test, put to one provider with one prompt."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from tracelens.formats import values
from tracelens.formats.base import PassedOver, RecordFormat, Unreadable
from tracelens.formats.harnesses.naming import experiment_of, fingerprint_of, mark_of
from tracelens.formats.harnesses.promptfoo_rows import (
    expected_tools,
    grades_of,
    is_replay,
    transcript_of,
    usage_of,
)
from tracelens.formats.source import Source
from tracelens.model import Run
from tracelens.model.run import digest_of
from tracelens.text.jsonio import as_text

_VERSIONS = (None, 1, 2, 3, 4)
_CRASHED = 2
"""The `failureReason` of an error. A failed assertion fills in `error` too."""
_NAME_LENGTH = 48
_FINGERPRINT = {
    "harness": ("metadata", "promptfooVersion"),
    "prompt": ("promptId",),
    "temperature": ("provider", "config", "temperature"),
}


class Place(NamedTuple):
    """Where a row stands in promptfoo's table."""

    test: str
    column: str
    repeat: int | None


class Naming(NamedTuple):
    label: str
    mark: str
    """Stands for everything that makes the test or column what it is."""


class Promptfoo(RecordFormat):
    name = "promptfoo"

    def matches(self, record: dict[str, Any]) -> bool:
        if "results" not in record:
            return _is_row(record)
        summary = _summary(record)
        if rows := summary.get("results"):
            return isinstance(rows, list) and any(map(_is_row, rows[:3]))
        return rows == [] and ("evalId" in record or {"config", "prompts"} <= record.keys())

    def split(self, record: dict[str, Any]) -> list[tuple[dict[str, Any], int]]:
        if "results" in record and (version := _summary(record).get("version")) not in _VERSIONS:
            raise Unreadable(f"unknown version {version} of promptfoo's results")
        if not (rows := _rows(record)):
            raise PassedOver("a promptfoo eval that was saved without its results")
        return [(record, index) for index in range(len(rows))]

    def read(self, part: tuple[dict[str, Any], int], source: Source) -> Run:
        file, index = part
        if not _is_row(row := _rows(file)[index]):
            raise Unreadable("a row of promptfoo's results has no prompt or no verdict")
        if source.memo.get("placed") is not file:
            source.memo.update(placed=file, places=list(_places(file)))
        place, get = source.memo["places"][index], row.get
        response, case = values.mapping(get("response")), values.mapping(get("testCase"))
        began = _summary(file).get("timestamp")
        digest = digest_of(
            [values.dig(row, "prompt", "raw"), response.get("output")],
            id=get("id") or began,
            task=_vars(row),
            trial=get("testIdx", place.repeat),
            experiment=get("promptIdx", _prompt(row)),
            model=get("provider"),
        )
        about = values.mapping(case.get("metadata"))
        score, latency = values.number(get("score")), values.number(get("latencyMs"))
        run = transcript_of(row).run(
            digest,
            id=values.text(get("id")) or digest[:12],
            task=place.test,
            trial=place.repeat,
            experiment=f"{experiment_of(source)}: {place.column}",
            model=_provider(row, "id"),
            category=values.text(values.first_of(about, "category", "pluginId")),
            fingerprint=fingerprint_of(row | {"metadata": file.get("metadata")}, _FINGERPRINT),
            started=values.moment(began),
            seconds=None if latency is None or is_replay(row) else latency / 1000,
            usage=usage_of(row),
            reward=score if score is not None and 0 <= score <= 1 else None,
            grades=list(grades_of(row)),
            expected_tools=expected_tools(row),
            error=_crash(row),
            metrics=values.figures(get("namedScores")),
            metadata={**_vars(row), **about, "prompt": _prompt(row)},
            record=row,
        )
        offered = values.dig(row, "provider", "config", "tools")
        run.tools_on_offer = bool(run.calls or run.expected_tools or offered)
        return run


def _summary(record: dict[str, Any]) -> dict[str, Any]:
    return values.mapping(record.get("results")) or record


def _rows(record: dict[str, Any]) -> Any:
    return _summary(record)["results"] if "results" in record else [record]


def _places(record: dict[str, Any]) -> Iterator[Place]:
    if "results" not in record:
        # A line of JSON Lines cannot know whether another shares its labels.
        yield Place(" ".join(_test(record)), " ".join(_column(record)), None)
        return
    rows = [values.mapping(row) for row in _rows(record)]
    tests, columns = (_names([name(row) for row in rows]) for name in (_test, _column))
    seen: Counter[tuple[str, str]] = Counter()
    for cell in zip(tests, columns, strict=True):
        yield Place(*cell, seen[cell])
        seen[cell] += 1


def _is_row(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and "success" in value
        and ("testIdx" in value or values.dig(value, "prompt", "raw") is not None)
        and "messages" not in value
    )


def _vars(row: dict[str, Any]) -> dict[str, Any]:
    """The test's own variables, without those that promptfoo adds as it runs."""
    given = values.mapping(values.dig(row, "testCase", "vars") or row.get("vars"))
    return {key: value for key, value in given.items() if key[:1] != "_" and key != "sessionId"}


def _prompt(row: dict[str, Any]) -> str | None:
    return values.text(values.first_of(values.mapping(row.get("prompt")), "label", "display"))


def _provider(row: dict[str, Any], key: str) -> str | None:
    provider = row.get("provider")
    return values.text(provider.get(key) if isinstance(provider, dict) else provider)


def _test(row: dict[str, Any]) -> Naming:
    """Not by `testIdx`, which changes with each repeat and with the order of the tests."""
    description = values.text(values.dig(row, "testCase", "description") or row.get("description"))
    given = _vars(row)
    label = description or ", ".join(as_text(given[key]) for key in sorted(given))
    checks = None if label else values.dig(row, "testCase", "assert")
    return Naming(_short(label or "test"), mark_of(description, given, checks))


def _column(row: dict[str, Any]) -> Naming:
    provider, prompt = _provider(row, "label") or _provider(row, "id"), _prompt(row)
    label = " ".join(filter(None, (provider, _short(prompt or ""))))
    return Naming(label, mark_of(provider, prompt, row.get("promptIdx")))


def _short(label: str) -> str:
    """A label that is cut takes a mark, so that it means the same in every file."""
    line = " ".join(label.split())
    return line if len(line) <= _NAME_LENGTH else f"{line[: _NAME_LENGTH - 8]}… {mark_of(line)}"


def _names(namings: list[Naming]) -> list[str]:
    """The labels, each with its mark where it would stand for several things."""
    marks = defaultdict(set)
    for label, mark in namings:
        marks[label].add(mark)
    return [label if len(marks[label]) == 1 else f"{label} {mark}" for label, mark in namings]


def _crash(row: dict[str, Any]) -> str | None:
    response = values.mapping(row.get("response"))
    unanswered = response.get("output") is None and not row.get("gradingResult")
    if row.get("failureReason") == _CRASHED or unanswered:
        return values.text(row.get("error") or response.get("error"))
    return None
