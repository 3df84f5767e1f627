"""From a table to a model, and from that to predictions."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coppice._command import InputError, call
from coppice._inputs import Data, StrPath, as_file, as_flags, is_path, reading_keys
from coppice._model_folder import read_model, write_model
from coppice._notices import warn, warnings_in
from coppice._recommend import ask
from coppice._study import Study

if TYPE_CHECKING:
    import lightgbm
    import numpy as np
    import pandas as pd

_NEEDED = ("model.txt", "encoding.json", "params.json")
# What Python adds to a model's folder: the classes as the DataFrame held them, and how the fit went.
_RECORD = "python.json"
_FILES = (*_NEEDED, "reading.json", "model-familiar.txt", _RECORD)


@dataclass(frozen=True)
class Model:
    """Made by `coppice.fit` or `Model.load`. It holds its files in memory, so it can be pickled."""

    _files: dict[str, bytes] = field(repr=False)

    @classmethod
    def load(cls, folder: StrPath) -> Model:
        """The model that `save` or `coppice recommend --fit` wrote to `folder`."""
        files = read_model(Path(folder).expanduser(), _FILES)
        for name in _NEEDED:
            if name not in files:
                raise InputError(f"{folder} has no {name}; name a folder that `save` or `recommend --fit` wrote")
        return cls(files)

    def save(self, folder: StrPath) -> None:
        """Writes a folder that `Model.load` and `coppice predict` read. It replaces only an earlier model's files."""
        write_model(Path(folder).expanduser(), self._files)

    def _document(self, name: str) -> dict[str, Any]:
        document: dict[str, Any] = json.loads(self._files.get(name, b"{}"))
        return document

    @property
    def params(self) -> dict[str, Any]:
        """The best single configuration, for `lightgbm.train`. The model may average it with others."""
        return self._document("params.json")

    @property
    def details(self) -> dict[str, Any]:
        """The document of `coppice recommend --fit --json`. It is empty for a model that the command saved."""
        details: dict[str, Any] = self._document(_RECORD).get("details", {})
        return details

    @property
    def notices(self) -> list[str]:
        """All that was guessed or dropped in reading the training data."""
        return list(self.details.get("notices", []))

    @property
    def warnings(self) -> list[str]:
        return warnings_in(self.details, "data_warnings")

    @property
    def booster(self) -> lightgbm.Booster:
        """The plain LightGBM model. It takes encoded rows, and needs the lightgbm package."""
        import lightgbm

        return lightgbm.Booster(model_str=self._files["model.txt"].decode())

    def _classes_by_label(self) -> dict[str, Any]:
        labels = self._document("reading.json").get("labels") or self._document("encoding.json")["classes"]
        recorded = self._document(_RECORD).get("classes", {})
        # The command may have written another model into the folder since.
        return recorded if set(recorded) == set(labels) else dict(zip(labels, _typed(labels), strict=True))

    @property
    def classes(self) -> list[Any]:
        """Sorted, which is the order of the columns of `predict_proba`. There are none in regression."""
        return sorted(self._classes_by_label().values(), key=lambda value: (isinstance(value, str), value))

    def predict(self, data: Data, **options: Any) -> np.ndarray[Any, Any]:
        """Each row's likeliest class, or its value. `options` are flags of `coppice predict`."""
        predictions, classes = self._table(data, options)["prediction"], self._classes_by_label()
        return (predictions.map(classes) if classes else predictions).to_numpy()

    def predict_proba(self, data: Data, **options: Any) -> np.ndarray[Any, Any]:
        """Each row's probability of each of `classes`."""
        labels = {value: label for label, value in self._classes_by_label().items()}
        if not labels:
            raise InputError("a regression model gives no probabilities; use `predict`")
        return self._table(data, options)[[f"p_{labels[value]}" for value in self.classes]].to_numpy()

    def _table(self, data: Data, options: dict[str, Any]) -> pd.DataFrame:
        import pandas as pd

        with tempfile.TemporaryDirectory() as folder:
            self.save(folder)
            rows, out = as_file(data, Path(folder) / "rows.parquet"), Path(folder) / "predictions.parquet"
            flags = as_flags({**reading_keys(data), **options, "out": out, "json": True})
            said = json.loads(call(["predict", folder, str(rows), *flags], quiet=True))
            warn(said["warnings"], calls_deep=2)
            return pd.read_parquet(out)


def fit(
    data: Data,
    *,
    target: str | None = None,
    study: Study | StrPath | None = None,
    quiet: bool = False,
    **options: Any,
) -> Model:
    """Cross-validates the recommended configurations on a DataFrame or a file, and fits the best few on all rows.

    `options` are the other flags of `coppice recommend`, such as `time_budget=60`, `group="customer"` or `task`.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.pop("out", None) or scratch
        details = ask(data, study, {"target": target, **options, "fit": True, "out": folder}, quiet=quiet)
        saved = Model.load(folder)
    labels = saved._document("reading.json")["labels"]
    classes = {} if is_path(data) else _as_held(labels, data, saved._document("encoding.json")["target"])
    model = Model({**saved._files, _RECORD: json.dumps({"classes": classes, "details": details}).encode()})
    if folder != scratch:
        model.save(folder)
    warn(model.warnings)
    return model


def _meaning(label: object) -> float | str:
    """One form for the ways in which a class is written: 1 and 1.0, or True and true."""
    text = str(label).strip()
    try:
        return float(text)
    except ValueError:
        return text.lower() if text.lower() in {"true", "false"} else text


def _as_held(labels: Sequence[str], frame: Any, target: str) -> dict[str, Any]:
    """Each label's value in the DataFrame. Dates and other values that JSON lacks stay text."""
    columns = [column for name, column in frame.items() if str(name).strip() == target]
    values = [value for column in columns if labels for value in column.dropna().drop_duplicates().tolist()]
    plain = [value for value in values if isinstance(value, str | int | float)]
    exact, alike = {str(value): value for value in plain}, {_meaning(value): value for value in plain}
    return {label: exact.get(label, alike.get(_meaning(label), label)) for label in labels}


def _typed(labels: Sequence[str]) -> list[Any]:
    """The labels as a column of a CSV file would be read."""
    if {label.lower() for label in labels} == {"true", "false"}:
        return [label.lower() == "true" for label in labels]
    for number in (int, float):
        try:
            numbers = [number(label) for label in labels]
        except ValueError:
            continue
        if len(set(numbers)) == len(labels):
            return numbers
    return list(labels)
