"""Comparing studies, or the methods of a table of scores."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from coppice._command import InputError, call
from coppice._inputs import Data, StrPath, as_file, is_path
from coppice._remote import RemoteStudy
from coppice._study import Folder, Study

if TYPE_CHECKING:
    import pandas as pd

Compared: TypeAlias = Study | RemoteStudy | StrPath


@dataclass(frozen=True)
class Comparison(Folder):
    """The folder that `compare` wrote."""

    @property
    def verdict(self) -> str:
        """One sentence: which is better, by how much and at what budget, or that the data cannot tell."""
        return " ".join((self.folder / "findings.txt").read_text(encoding="utf-8").partition("\n\n")[0].split())

    @property
    def ranks(self) -> pd.DataFrame:
        return self.table("ranks")

    @property
    def pairs(self) -> pd.DataFrame:
        return self.table("pairs")


def compare(
    studies: Sequence[Compared] | Mapping[str, Compared] | Data,
    *,
    out: StrPath = "coppice-comparison",
    metric: str | None = None,
    better: Literal["higher", "lower"] | None = None,
    fits: int | None = None,
    quiet: bool = False,
) -> Comparison:
    """Says which is better. `studies` is a list of studies or their folders, or a dict of them by name. It may also be
    one table of scores, as a DataFrame or a path."""
    folder = Path(out).expanduser().absolute()
    options = {"out": folder, "metric": metric, "better": better, "fits": fits}
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    with tempfile.TemporaryDirectory(prefix="coppice-") as scratch:
        if isinstance(studies, Mapping):
            flags += [f"--name={name}" for name in studies]
            studies = list(studies.values())
        if isinstance(studies, Sequence) and not isinstance(studies, str):
            paths = [_folder_of(study, Path(scratch) / str(index)) for index, study in enumerate(studies)]
        else:
            paths = [as_file(_with_datasets(studies), Path(scratch) / "scores.parquet")]
        answer = call(["compare", *flags, "--", *map(str, paths)], quiet=quiet)
    if not quiet:
        sys.stdout.write(answer)
    return Comparison(folder)


def _folder_of(study: Compared, spare: Path) -> Path:
    if isinstance(study, RemoteStudy):
        study.coordinator._call("export", [f"--out={spare}", "--results-only"], study.name)
        return spare
    path = study.folder if isinstance(study, Study) else Path(study).expanduser().absolute()
    if not path.is_dir():
        raise InputError(f"{path} is not a study's folder")
    return path


def _with_datasets(table: Data) -> Data:
    """A pivoted DataFrame has its datasets in its index."""
    import pandas as pd

    if is_path(table) or not isinstance(table, pd.DataFrame):
        return table
    has_names = any(table.index.names) or not pd.api.types.is_numeric_dtype(table.index)
    return table.reset_index() if has_names else table
