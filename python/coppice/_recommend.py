"""What to try first on a new dataset."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from coppice._command import call
from coppice._inputs import Data, StrPath, as_file, as_flags, reading_keys
from coppice._notices import warn
from coppice._study import Study


@dataclass(frozen=True)
class Recommendation:
    params: dict[str, Any]
    """The configuration to try first, ready for `lightgbm.train`. It includes the number of trees."""
    configurations: list[dict[str, Any]] = field(repr=False)
    """All that are worth trying, in order, each in the same form."""
    warnings: list[str]
    """Doubts about how the data was read, and why the evidence may not hold for it."""
    details: dict[str, Any] = field(repr=False)
    """The whole document of `coppice recommend --json`: the cluster, what to tune and the evidence."""

    @property
    def notices(self) -> list[str]:
        """All that was guessed or dropped in reading the data."""
        return list(self.details.get("notices", []))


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
    details = ask(data, study, {"target": target, **options}, quiet=quiet)
    warn(details["warnings"])
    configurations = [configuration["params"] for configuration in details["configurations"]]
    return Recommendation(details["params"], configurations, details["warnings"], details)


def ask(data: Data, study: Study | StrPath | None, options: Mapping[str, Any], *, quiet: bool) -> dict[str, Any]:
    """The document of `coppice recommend --json`."""
    source = study.folder if isinstance(study, Study) else study and Path(study).expanduser()
    flags = as_flags({"from": source, **reading_keys(data), **options})
    with tempfile.TemporaryDirectory() as folder:
        path = as_file(data, Path(folder) / "data.parquet")
        document: dict[str, Any] = json.loads(call(["recommend", str(path), "--json", *flags], quiet=quiet))
    return document
