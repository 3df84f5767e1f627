"""Writes train/tests/train/reference.json: results of PyPI's LightGBM, scored by scikit-learn.

Run it from the repository's root, with lightgbm 4.7.0, numpy and scikit-learn installed.
"""

import json
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

Floats = NDArray[np.float64]

TRAIN, HALF, ROWS = 260, 50, 360
TREES = [4, 25]
SHARED = {"deterministic": True, "force_row_wise": True, "num_threads": 1, "verbosity": -1}
EVERY_TASK: list[dict[str, Any]] = [
    {},
    {"max_depth": 3, "num_leaves": 7, "learning_rate": 0.00001},
    {"boosting": "dart", "drop_rate": 0.3},
    {"bagging_fraction": 0.6, "bagging_freq": 2},
    {"max_bin": 12},
    {"min_data_in_leaf": 2, "num_leaves": 4000},
]
BINARY_ONLY: list[dict[str, Any]] = [
    {"min_data_in_leaf": 100},
    {"boosting": "rf", "bagging_fraction": 0.7, "bagging_freq": 1},
    {"data_sample_strategy": "goss", "learning_rate": 0.2},
    {"extra_trees": True, "seed": 7},
    {"feature_fraction": 0.5, "lambda_l1": 0.1, "lambda_l2": 3.0},
    {"linear_tree": True},
    {"zero_as_missing": True},
    {"is_unbalance": True},
    {"objective": "cross_entropy"},
    {"monotone_constraints": "1,0,0,-1,0"},
    {"use_quantized_grad": True},
]


def score(task: str, y: Floats, p: Floats, weights: Floats | None) -> dict[str, float]:
    by = {"sample_weight": weights}
    if task == "regression":
        return {
            "rmse": metrics.root_mean_squared_error(y, p, **by),
            "mae": metrics.mean_absolute_error(y, p, **by),
            "r2": metrics.r2_score(y, p, **by),
        }
    common = {"brier": metrics.brier_score_loss(y, p, **by), "logloss": metrics.log_loss(y, p, **by)}
    if task == "binary":
        precision = metrics.average_precision_score(y, p, **by)
        return {**common, "auc": metrics.roc_auc_score(y, p, **by), "average_precision": precision}
    auc = metrics.roc_auc_score(y, p, multi_class="ovr", **by)
    return {**common, "auc": auc, "accuracy": metrics.accuracy_score(y, p.argmax(axis=1), **by)}


def case(
    task: str, x: Floats, y: Floats, weights: Floats | None, params: dict[str, Any], native: bool
) -> dict[str, Any]:
    settings = {"objective": task, **SHARED, **params, **({"num_class": 3} if task == "multiclass" else {})}
    parts = {"train": slice(TRAIN), "test": slice(TRAIN, ROWS)}
    parts |= {"half_a": slice(TRAIN, TRAIN + HALF), "half_b": slice(TRAIN + HALF, ROWS)}
    results = []
    for trees in TREES:
        weight = None if weights is None else weights[:TRAIN]
        rows = lightgbm.Dataset(x[:TRAIN], y[:TRAIN], weight=weight, categorical_feature=[4] if native else "auto")
        predicted = np.asarray(lightgbm.train(settings, rows, trees).predict(x))
        scores = {
            f"{name}_{metric}": value
            for name, part in parts.items()
            for metric, value in score(
                task, y[part], predicted[part], None if weights is None else weights[part]
            ).items()
        }
        results.append([trees, scores])
    text = " ".join(f"{name}={str(value).lower()}" for name, value in params.items())
    return {"task": task, "params": text, "weighted": weights is not None, "native": native, "results": results}


def main() -> None:
    random = np.random.default_rng(1)
    x = random.normal(size=(ROWS, 5)).round(2)
    x[:, 4] = random.integers(0, 7, ROWS)
    signal = x[:, 0] + x[:, 1] * x[:, 2] + (x[:, 4] % 3 == 0) + random.normal(size=ROWS) * 0.7
    x[random.random(ROWS) < 0.1, 1] = np.nan
    x[random.random(ROWS) < 0.3, 3] = 0
    weights = random.uniform(0.2, 3, ROWS).round(2)
    labels = {
        "binary": (signal > 0.7).astype(float),
        "multiclass": np.digitize(signal, [0, 1]).astype(float),
        "regression": signal.round(3),
    }
    cases = [case("binary", x, labels["binary"], None, params, False) for params in BINARY_ONLY]
    for task, y in labels.items():
        cases += [case(task, x, y, None, params, False) for params in EVERY_TASK]
        cases += [case(task, x, y, weights, {}, False), case(task, x, y, None, {"min_data_per_group": 5}, True)]
    cases.append(case("regression", x, labels["regression"], None, {"objective": "regression_l1"}, False))
    document = {
        "lightgbm": lightgbm.__version__,
        "train_rows": TRAIN,
        "half_a_rows": HALF,
        "columns": [[None if np.isnan(value) else value for value in column] for column in x.T],
        "weights": weights.tolist(),
        "labels": {task: y.tolist() for task, y in labels.items()},
        "cases": cases,
    }
    Path("train/tests/train/reference.json").write_text(json.dumps(document, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
