"""Estimators for scikit-learn's pipelines and cross-validation."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from coppice._command import InputError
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
        random_state: int = 42,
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

    def _fit(self, X: Any, target: Any, task: str, sample_weight: Any, groups: Any) -> None:
        check_consistent_length(X, target, sample_weight, groups)
        frame = _as_frame(X)
        self.n_features_in_, self._columns = frame.shape[1], list(frame.columns)
        if all(isinstance(name, str) for name in self._columns):
            self.feature_names_in_ = np.asarray(self._columns, dtype=object)
        added = {_TARGET: target, _WEIGHT: sample_weight, _GROUP: groups}
        frame = frame.assign(**{name: np.asarray(values) for name, values in added.items() if values is not None})
        options: dict[str, Any] = {
            "task": task,
            "metric": self.metric,
            "time_budget": self.time_budget,
            "slots": self.n_jobs if self.n_jobs is not None and self.n_jobs > 0 else None,
            "seed": self.random_state,
            "weight": None if sample_weight is None else _WEIGHT,
            "group": None if groups is None else _GROUP,
            **(self.options or {}),
        }
        self.model_ = fit(frame, target=_TARGET, study=self.study, quiet=True, **options)

    def _rows(self, X: Any) -> pd.DataFrame:
        """Columns are matched by name where both tables have names, and otherwise by position."""
        check_is_fitted(self, "model_")
        frame = _as_frame(X)
        if isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            return frame
        if frame.shape[1] != self.n_features_in_:
            raise InputError(f"X has {frame.shape[1]} features, and the model was fitted on {self.n_features_in_}")
        return frame.set_axis(self._columns, axis="columns")


def _as_frame(X: Any) -> pd.DataFrame:
    return (
        X if isinstance(X, pd.DataFrame) else pd.DataFrame(X.toarray() if hasattr(X, "toarray") else X).infer_objects()
    )


class CoppiceClassifier(ClassifierMixin, _Estimator):
    """`coppice.fit` for classes. `options` holds other flags of `coppice recommend`; the fitted model is `model_`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> "CoppiceClassifier":
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self._fit(X, codes, "binary" if len(self.classes_) == 2 else "multiclass", sample_weight, groups)
        return self

    def predict_proba(self, X: Any) -> np.ndarray[Any, Any]:
        rows = self._rows(X)
        return self.model_.predict_proba(rows)

    def predict(self, X: Any) -> np.ndarray[Any, Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


class CoppiceRegressor(RegressorMixin, _Estimator):
    """`coppice.fit` for a number. `options` holds other flags of `coppice recommend`; the fitted model is `model_`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> "CoppiceRegressor":
        self._fit(X, column_or_1d(y, warn=True).astype(float), "regression", sample_weight, groups)
        return self

    def predict(self, X: Any) -> np.ndarray[Any, Any]:
        rows = self._rows(X)
        return self.model_.predict(rows)
