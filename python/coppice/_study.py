"""Running a study, and reading its output folder."""

from __future__ import annotations

import hashlib
import html
import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coppice._command import InputError, call
from coppice._inputs import Data, Dataset, StrPath, as_file, is_path, reading_keys, study_file
from coppice._notices import notices_about, warn, warnings_in

if TYPE_CHECKING:
    import pandas as pd

# These hold names, even where a name looks like a number.
_NAME_COLUMNS = ("dataset", "cluster", "family", "method", "against")

_MARK = "# Written by coppice.run, which replaces it.\n"


@dataclass(frozen=True)
class Report:
    """`report.html`. A notebook shows it in a frame, so that its styles stay its own."""

    path: Path
    height: int = 800

    def _repr_html_(self) -> str:
        page = html.escape(self.path.read_text(encoding="utf-8"))
        # Without a base of its own, a link within the page would load the notebook's address into the frame.
        page = page.replace("&lt;head&gt;", html.escape('<head><base href="about:srcdoc">'), 1)
        return (
            f'<iframe title="Coppice report" sandbox="allow-scripts allow-downloads" srcdoc="{page}" '
            f'style="width: 100%; height: {self.height}px; border: 0"></iframe>'
        )


@dataclass(frozen=True)
class Folder:
    """An output folder. Each table is read from its file when it is asked for."""

    folder: Path

    def table(self, name: str) -> pd.DataFrame:
        """Any table of the folder, by its file's name without the extension."""
        import pandas as pd

        parquet, csv = self.folder / f"{name}.parquet", self.folder / f"{name}.csv"
        if parquet.is_file():
            return pd.read_parquet(parquet)
        if not csv.is_file():
            present = ", ".join(sorted(path.stem for path in self.folder.glob("*.csv")))
            raise InputError(f"{self.folder} has no table {name!r}; it has {present}")
        # Older versions lose the last digit unless told otherwise, and newer ones warn when told.
        is_old = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
        exact: dict[str, Any] = {"float_precision": "round_trip"} if is_old else {}
        names = dict.fromkeys(_NAME_COLUMNS, str)
        table: pd.DataFrame = pd.read_csv(csv, dtype=names, keep_default_na=False, na_values=["", "NaN"], **exact)
        return table

    @property
    def report(self) -> Report:
        return Report(self.folder / "report.html")


@dataclass(frozen=True)
class Study(Folder):
    """The output folder of a study."""

    @property
    def results(self) -> pd.DataFrame:
        return self.table("results")

    @property
    def best(self) -> pd.DataFrame:
        return self.table("best")

    @property
    def datasets(self) -> pd.DataFrame:
        return self.table("datasets")

    @property
    def clusters(self) -> pd.DataFrame:
        return self.table("clusters")

    @property
    def scenarios(self) -> pd.DataFrame:
        return self.table("scenarios")

    @property
    def effects(self) -> pd.DataFrame:
        return self.table("effects")

    @property
    def importance(self) -> pd.DataFrame:
        return self.table("importance")

    @property
    def tunability(self) -> pd.DataFrame:
        return self.table("tunability")

    @property
    def details(self) -> dict[str, Any]:
        """`study.json`: the resolved study, versions, skipped datasets and failed jobs."""
        details: dict[str, Any] = json.loads((self.folder / "study.json").read_text(encoding="utf-8"))
        return details

    @property
    def notices(self) -> list[str]:
        """All that was guessed or dropped in reading the datasets."""
        return [notice for dataset in self.details["datasets"] for notice in notices_about(dataset)]

    @property
    def warnings(self) -> list[str]:
        """Those of the notices that can mean lost information or misleading scores."""
        return [f"{dataset['name']}: {text}" for dataset in self.details["datasets"] for text in warnings_in(dataset)]


def load(folder: StrPath) -> Study:
    """The study that `coppice run` or `coppice export` wrote to `folder`."""
    path = Path(folder).expanduser().absolute()
    if not any((path / name).is_file() for name in ("results.parquet", "results.csv")):
        raise InputError(f"{path} has no results; name a folder that `run` or `coppice export` wrote")
    return Study(path)


def run(
    datasets: Data | Dataset | Sequence[StrPath | Dataset] | Mapping[str, Data | Dataset],
    *,
    out: StrPath = "coppice-study",
    target: str | None = None,
    slots: int | None = None,
    allow: Sequence[str] = (),
    quiet: bool = False,
    **settings: Any,
) -> Study:
    """Runs a study on this machine. The same call again goes on where it stopped, and trains nothing twice.

    `datasets` is a DataFrame, a path or a glob, a list of paths, a dict of any of these by name, or a study file.
    `target` is for the datasets that give none. `settings` are the study file's other keys, such as `space`, `fixed`,
    `split`, `task`, `learner` and `seed`. `allow` names your own functions, as `python:module:function`.
    """
    folder = Path(out).expanduser().absolute()
    path = study_path(datasets, folder / "inputs", target, settings)
    flags = [f"--allow={function}" for function in allow] + ([] if slots is None else [f"--slots={slots}"])
    findings = call(["run", str(path), f"--out={folder}", *flags], quiet=quiet)
    if not quiet:
        sys.stdout.write(findings)
    study = load(folder)
    warn(study.warnings)
    return study


def study_path(datasets: Any, inputs: Path, target: str | None, settings: Mapping[str, Any]) -> Path:
    """The study file that `datasets` names, or else one that is written to `inputs` with its DataFrames."""
    if not (isinstance(datasets, str | Path) and str(datasets).endswith(".toml")):
        return _write_study(inputs, _by_name(datasets), target, settings)
    if settings or target is not None:
        raise InputError(f"{datasets} holds the whole study; put `target` and any other setting in it")
    return Path(datasets).expanduser().absolute()


def _by_name(datasets: Any) -> list[tuple[str | None, Dataset]]:
    named: list[tuple[str | None, Any]]
    if isinstance(datasets, Mapping):
        named = [(str(name), data) for name, data in datasets.items()]
    else:
        named = [(None, data) for data in (datasets if isinstance(datasets, list | tuple) else [datasets])]
    if not named:
        raise InputError("the study needs a dataset")
    return [(name, data if isinstance(data, Dataset) else Dataset(data)) for name, data in named]


def _write_study(
    inputs: Path, datasets: list[tuple[str | None, Dataset]], target: str | None, settings: Mapping[str, Any]
) -> Path:
    path = inputs / "study.toml"
    # Earlier releases left no mark, and only their runs left this lock.
    if path.exists() and not path.read_bytes().endswith(_MARK.encode()) and not (inputs.parent / ".lock").exists():
        raise InputError(f"this would replace {path}, which Coppice did not write; move it, or name another `out`")
    inputs.mkdir(parents=True, exist_ok=True)
    entries = []
    for name, dataset in datasets:
        entry = {"name": name, "target": target, **reading_keys(dataset.data), **dataset.settings}
        if entry["name"] is None and not is_path(dataset.data):
            if len(datasets) > 1:
                raise InputError("several DataFrames need names; pass them as a dict")
            entry["name"] = "data"
        # A name can hold anything, so it is not the file's.
        spare = inputs / f"{hashlib.sha256(str(entry['name']).encode()).hexdigest()[:16]}.parquet"
        file = as_file(dataset.data, spare)
        entries.append({"path": file.name if file == spare else file, **entry})
    path.write_text(study_file({"name": "study", **settings, "datasets": entries}) + _MARK, encoding="utf-8")
    return path
