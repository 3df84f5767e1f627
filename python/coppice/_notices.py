"""What Coppice guessed about the data, and which of those guesses deserve a look."""

import warnings
from collections.abc import Iterable

_WARNING_MARK = "warning: "


class CoppiceWarning(UserWarning):
    """A guess that can lose information, or a sign that scores will mislead."""


def warnings_among(notices: Iterable[str]) -> list[str]:
    return [notice.removeprefix(_WARNING_MARK) for notice in notices if notice.startswith(_WARNING_MARK)]


def about(dataset: str, notice: str) -> str:
    mark = _WARNING_MARK if notice.startswith(_WARNING_MARK) else ""
    return f"{mark}{dataset}: {notice.removeprefix(mark)}"


def warn(messages: Iterable[str], *, calls_deep: int = 1) -> None:
    """`calls_deep` counts this package's functions between the user's line and this call."""
    for message in messages:
        warnings.warn(message, CoppiceWarning, stacklevel=calls_deep + 2)
