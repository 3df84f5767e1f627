"""Estimators for scikit-learn's pipelines and cross-validation."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d

from coppice._command import InputError
from coppice._inputs import as_arrow
from coppice._model import fit

# The columns that are added to X.
_TARGET, _WEIGHT, _GROUP = "coppice:target", "coppice:weight", "coppice:group"


class _Estimator(BaseEstimator):
    def __init__(
        self,
        *,
        metric: str | None = None,
        time_budget: float | None = None,
        study: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 42,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.metric = metric
        self.time_budget = time_budget
        self.study = study
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.options = options

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        tags.non_deterministic = self.time_budget is not None
        return tags

    def _target(self, y: Any, dtype: type | None) -> np.ndarray[Any, Any]:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        target: np.ndarray[Any, Any] = check_array(
            column_or_1d(y, warn=True), ensure_2d=False, dtype=dtype, input_name="y"
        )
        return target

    def _fit(self, X: Any, target: Any, task: str, sample_weight: Any, groups: Any) -> None:
        table, has_names = _as_table(X, least_rows=2)
        added = {_TARGET: target, _WEIGHT: sample_weight, _GROUP: groups}
        columns = {name: column_or_1d(values) for name, values in added.items() if values is not None}
        check_consistent_length(range(len(table)), *columns.values())
        if sample_weight is not None and not columns[_WEIGHT].any():
            raise InputError("every sample_weight is zero; give some row a weight above zero")
        self.n_features_in_, self._columns = table.num_columns, table.column_names
        if has_names:
            self.feature_names_in_ = np.asarray(self._columns, dtype=object)
        else:
            self.__dict__.pop("feature_names_in_", None)
        for name, values in columns.items():
            table = table.append_column(name, pa.array(values))
        is_seed = isinstance(self.random_state, int | np.integer)
        options: dict[str, Any] = {
            "task": task,
            "keep_all": True,
            "metric": self.metric,
            "time_budget": self.time_budget,
            "slots": self.n_jobs if self.n_jobs is not None and self.n_jobs > 0 else None,
            "seed": self.random_state if is_seed else check_random_state(self.random_state).randint(2**31),
            "weight": None if sample_weight is None else _WEIGHT,
            "group": None if groups is None else _GROUP,
            **(self.options or {}),
        }
        self.model_ = fit(table, target=_TARGET, study=self.study, quiet=True, **options)
        self.best_params_, self.best_score_ = self.model_.params, self.model_.scores["score"]
        importance = dict(self.model_.scores["importance"])
        self.feature_importances_ = np.array([importance.get(name, 0.0) for name in self._columns])

    def _rows(self, X: Any) -> pa.Table:
        """Columns are matched by name where both tables have names, and otherwise by position."""
        check_is_fitted(self, "model_")
        table, has_names = _as_table(X, least_rows=1)
        if has_names and hasattr(self, "feature_names_in_"):
            return table
        if table.num_columns != self.n_features_in_:
            raise InputError(
                f"X has {table.num_columns} features, but {type(self).__name__} is expecting {self.n_features_in_} "
                "features as input"
            )
        return table.rename_columns(self._columns)


def _as_table(X: Any, least_rows: int) -> tuple[pa.Table, bool]:
    """Also says whether the columns' names are the user's."""
    if isinstance(X, pd.DataFrame):
        return as_arrow(X), all(isinstance(name, str) for name in X.columns)
    if hasattr(X, "__arrow_c_stream__") and len(getattr(X, "shape", (0, 0))) == 2:
        return as_arrow(X), True
    values = check_array(X, accept_sparse=True, dtype=None, ensure_all_finite=False, ensure_min_samples=least_rows)
    values = values.toarray() if hasattr(values, "toarray") else values
    if values.dtype.kind in "biuf":
        columns = [pa.array(column, from_pandas=True) for column in np.ascontiguousarray(values.T)]
        return pa.table(columns, names=[str(index) for index in range(len(columns))]), False
    return as_arrow(pd.DataFrame(values).infer_objects()), False


class CoppiceClassifier(ClassifierMixin, _Estimator):
    """`coppice.fit` for classes. `options` holds other flags of `coppice recommend`; the fitted model is `model_`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> "CoppiceClassifier":
        y = self._target(y, dtype=None)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) == 1:
            raise InputError("y has only one class; a classifier needs two or more")
        self._fit(X, codes, "binary" if len(self.classes_) == 2 else "multiclass", sample_weight, groups)
        return self

    def predict_proba(self, X: Any) -> np.ndarray[Any, Any]:
        rows = self._rows(X)
        return self.model_.predict_proba(rows)

    def predict(self, X: Any) -> np.ndarray[Any, Any]:
        rows = self._rows(X)
        return np.asarray(self.classes_[self.model_.predict(rows)])


class CoppiceRegressor(RegressorMixin, _Estimator):
    """`coppice.fit` for a number. `options` holds other flags of `coppice recommend`; the fitted model is `model_`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> "CoppiceRegressor":
        self._fit(X, self._target(y, dtype=float), "regression", sample_weight, groups)
        return self

    def predict(self, X: Any) -> np.ndarray[Any, Any]:
        rows = self._rows(X)
        return self.model_.predict(rows)
