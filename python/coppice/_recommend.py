"""What to try first on a new dataset."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from coppice._command import call
from coppice._inputs import Data, StrPath, as_file
from coppice._study import Study


@dataclass(frozen=True)
class Recommendation:
    params: dict[str, Any]
    """The configuration to try first, ready for `lightgbm.train`. It includes the number of trees."""
    configurations: list[dict[str, Any]] = field(repr=False)
    """All that are worth trying, in order, each in the same form."""
    warnings: list[str]
    """Why the evidence may not hold for this dataset."""
    details: dict[str, Any] = field(repr=False)
    """The whole document of `coppice recommend --json`: the cluster, what to tune and the evidence."""


def recommend(
    data: Data,
    *,
    target: str | None = None,
    study: Study | StrPath | None = None,
    quiet: bool = False,
    **options: Any,
) -> Recommendation:
    """Recommends LightGBM settings for a DataFrame or a file, from `study` or else from the built-in one.

    `options` are the other flags of `coppice recommend`, such as `metric="logloss"`, `drop=["id"]` or `fit=True`.
    """
    source = study.folder if isinstance(study, Study) else study and Path(study).expanduser()
    flags = _flags({"target": target, "from": source, **options})
    with tempfile.TemporaryDirectory() as folder:
        path = as_file(data, Path(folder) / "data.parquet")
        details = json.loads(call(["recommend", str(path), "--json", *flags], quiet=quiet))
    configurations = [configuration["params"] for configuration in details["configurations"]]
    return Recommendation(details["params"], configurations, details["warnings"], details)


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        if name == "header" and isinstance(value, bool):
            # The one flag that takes true or false.
            yield f"{flag}={str(value).lower()}"
        elif value is True:
            yield flag
        elif value is not None and value is not False:
            yield from (f"{flag}={item}" for item in (value if isinstance(value, list | tuple) else [value]))
