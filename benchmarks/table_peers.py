"""The systems that `coppice recommend --fit` is compared with on raw tables. Each uses its defaults and one core."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

DATE_PARTS = ["year", "month", "day", "dayofweek", "dayofyear", "hour"]


@dataclass
class Problem:
    """Dates are parsed, and classes are numbered from 0."""

    task: str
    train: pd.DataFrame
    labels: Any
    test: pd.DataFrame

    def answer(self, model: Any, test: pd.DataFrame) -> Any:
        if self.task == "regression":
            return pd.Series(model.predict(test)).to_numpy()
        probabilities = pd.DataFrame(model.predict_proba(test)).to_numpy()
        return probabilities[:, 1] if self.task == "binary" else probabilities


def catboost_defaults(problem: Problem) -> Any:
    """Every text column is a category, and every date comes with its parts."""
    import catboost

    texts = list(problem.train.select_dtypes(exclude=["number", "bool", "datetime"]))

    def with_parts(rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.assign(**{name: rows[name].fillna("").astype(str) for name in texts})
        for name in list(rows.select_dtypes("datetime")):
            rows = rows.assign(**{f"{name} {part}": getattr(rows[name].dt, part) for part in DATE_PARTS})
            rows[name] = (rows[name] - pd.Timestamp(0)).dt.total_seconds()
        return rows

    kind = catboost.CatBoostRegressor if problem.task == "regression" else catboost.CatBoostClassifier
    model = kind(thread_count=1, verbose=False, allow_writing_files=False, cat_features=texts)
    return problem.answer(model.fit(with_parts(problem.train), problem.labels), with_parts(problem.test))


def skrub_pipeline(problem: Problem) -> Any:
    import skrub

    model = skrub.tabular_pipeline("regressor" if problem.task == "regression" else "classifier")
    return problem.answer(model.fit(problem.train, problem.labels), problem.test)


def autogluon_without_torch(problem: Problem) -> Any:
    """The default preset, less its two neural networks."""
    from autogluon.tabular import TabularPredictor

    metric = {"binary": "roc_auc", "multiclass": "log_loss", "regression": "rmse"}[problem.task]
    with tempfile.TemporaryDirectory() as folder:
        model = TabularPredictor("label", problem_type=problem.task, eval_metric=metric, path=folder, verbosity=0)
        rows = problem.train.assign(label=problem.labels)
        model.fit(rows, num_cpus=1, excluded_model_types=["NN_TORCH", "FASTAI"])
        return problem.answer(model, problem.test)


PEERS: dict[str, Callable[[Problem], Any]] = {
    "CatBoost": catboost_defaults,
    "skrub": skrub_pipeline,
    "AutoGluon": autogluon_without_torch,
}
