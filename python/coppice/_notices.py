"""What Coppice guessed about the data, and which of those guesses deserve a look."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

_WARNING_MARK = "warning: "


class CoppiceWarning(UserWarning):
    """A guess that can lose information, or a sign that scores will mislead."""


def warnings_in(record: Mapping[str, Any], key: str = "warnings") -> list[str]:
    """The warnings among a record's `notices`. Releases 0.1.0 and 0.2.0 stored only a mark in front of each."""
    if key in record:
        return list(record[key])
    lines = record.get("notices", [])
    return [line.removeprefix(_WARNING_MARK) for line in lines if line.startswith(_WARNING_MARK)]


def notices_about(dataset: Mapping[str, Any]) -> list[str]:
    """A dataset's notices, each with its name."""
    name = dataset["name"]
    named = {_WARNING_MARK + text: f"{_WARNING_MARK}{name}: {text}" for text in warnings_in(dataset)}
    return [named.get(line, f"{name}: {line}") for line in dataset["notices"]]


def warn(messages: Iterable[str], *, calls_deep: int = 1) -> None:
    """`calls_deep` counts this package's functions between the user's line and this call."""
    for message in messages:
        warnings.warn(message, CoppiceWarning, stacklevel=calls_deep + 2)
