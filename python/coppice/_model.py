"""From a table to a model, and from that to predictions."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coppice._command import InputError
from coppice._inputs import Data, StrPath, as_arrow, is_path
from coppice._model_folder import read_model, write_model
from coppice._notices import warn, warnings_in
from coppice._predictor import Predictor
from coppice._recommend import ask
from coppice._study import Study

if TYPE_CHECKING:
    import lightgbm
    import numpy as np
    import pandas as pd

_NEEDED = ("model.txt", "encoding.json", "params.json")
# What Python adds to a model's folder: the classes as the DataFrame held them, and how the fit went.
_RECORD = "python.json"
_FOR_PREDICTING = ("model.txt", "encoding.json", "reading.json", "model-familiar.txt")
_FOR_PEOPLE = ("model.html", "scores.json", "out-of-fold.csv")
_FILES = (*_FOR_PREDICTING, *_FOR_PEOPLE, "params.json", _RECORD)


@dataclass(frozen=True)
class Model:
    """Made by `coppice.fit` or `Model.load`. It holds its files in memory, so it can be pickled."""

    _files: dict[str, bytes] = field(repr=False)

    @classmethod
    def load(cls, folder: StrPath) -> Model:
        """The model that `save` or `coppice recommend --fit` wrote to `folder`."""
        files = read_model(Path(folder).expanduser(), _FILES, _FOR_PEOPLE)
        for name in _NEEDED:
            if name not in files:
                raise InputError(f"{folder} has no {name}; name a folder that `save` or `recommend --fit` wrote")
        return cls(files)

    def save(self, folder: StrPath) -> None:
        """Writes a folder that `Model.load` and `coppice predict` read. It replaces only an earlier model's files."""
        write_model(Path(folder).expanduser(), self._files)

    def __getstate__(self) -> dict[str, Any]:
        return {"_files": self._files}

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
    def scores(self) -> dict[str, Any]:
        """`scores.json`: how it did on held-out rows, and which columns matter. A model of 0.2.0 has none."""
        return self._document("scores.json")

    @property
    def notices(self) -> list[str]:
        """All that was guessed or dropped in reading the training data."""
        return list(self.details.get("notices", []))

    @property
    def warnings(self) -> list[str]:
        return warnings_in(self.details, "data_warnings")

    @property
    def booster(self) -> lightgbm.Booster:
        """The plain LightGBM model. It takes the rows of `transform`, and needs the lightgbm package."""
        import lightgbm

        return lightgbm.Booster(model_str=self._files["model.txt"].decode())

    @cached_property
    def _classes_by_label(self) -> dict[str, Any]:
        """In the order of their numbers."""
        labels = self._document("reading.json").get("labels") or self._document("encoding.json")["classes"]
        recorded = self._document(_RECORD).get("classes", {})
        # The command may have written another model into the folder since.
        values = [recorded[label] for label in labels] if set(recorded) == set(labels) else _typed(labels)
        return dict(zip(labels, values, strict=True))

    @property
    def classes(self) -> list[Any]:
        """Sorted, which is the order of the columns of `predict_proba`. There are none in regression."""
        return sorted(self._classes_by_label.values(), key=lambda value: (isinstance(value, str), value))

    def predict(self, data: Data, **options: Any) -> np.ndarray[Any, Any]:
        """Each row's class, or its value. `options` are flags of `coppice predict`, such as `threshold=0.2`."""
        predictions = self._columns(data, options)["prediction"]
        return self._class_array[predictions.astype(int)] if self._classes_by_label else predictions

    def predict_proba(self, data: Data, **options: Any) -> np.ndarray[Any, Any]:
        """Each row's probability of each of `classes`."""
        import numpy as np

        labels = {value: label for label, value in self._classes_by_label.items()}
        if not labels:
            raise InputError("a regression model gives no probabilities; use `predict`")
        columns = self._columns(data, options)
        return np.column_stack([columns[f"p_{labels[value]}"] for value in self.classes])

    def explain(self, data: Data, **options: Any) -> pd.DataFrame:
        """For each row, `base` and a `contribution_COL` for each of your columns. They add up to its raw score."""
        import pandas as pd

        return pd.DataFrame(self._columns(data, {**options, "explain": True})).loc[:, "base":]

    def transform(self, data: Data, **options: Any) -> pd.DataFrame:
        """The matrix that `booster` takes."""
        import pandas as pd

        return pd.DataFrame(self._columns(data, {**options, "features": True}))

    @cached_property
    def _class_array(self) -> np.ndarray[Any, Any]:
        import pandas as pd

        return pd.Series(list(self._classes_by_label.values())).to_numpy()

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor({name: self._files[name] for name in _FOR_PREDICTING if name in self._files})

    def _columns(self, data: Data, options: dict[str, Any]) -> dict[str, np.ndarray[Any, Any]]:
        columns, warnings = self._predictor.ask(data, options)
        warn(warnings, calls_deep=2)
        return columns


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


def _as_held(labels: Sequence[str], frame: Data, target: str) -> dict[str, Any]:
    """Each label's value in the DataFrame. Dates and other values that JSON lacks stay text."""
    table = as_arrow(frame) if labels else None
    columns = [table[name] for name in table.column_names if name.strip() == target] if table else []
    values = [value for column in columns for value in column.drop_null().unique().to_pylist()]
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
