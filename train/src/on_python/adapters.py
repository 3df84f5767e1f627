"""Fits other libraries' models for Coppice's trainer, and returns their predictions.

Each request and each reply is a line of JSON, followed by the float64 numbers that it announces. The trainer keeps the
splits and the metrics, and decides which tree counts one fit may serve. Only NumPy is imported for every learner.
"""

from __future__ import annotations

import importlib
import json
import math
import os
import random
import re
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

Array = Any
Arguments = dict[str, Any]

# XGBoost and the forests keep values as float32, and refuse infinity.
LARGEST = float(np.finfo(np.float32).max)


@dataclass
class Part:
    X: Array
    y: Array
    weights: Array | None
    # In a ranking: the number of rows of each query in turn, and the cut-off of its metrics.
    sizes: Array | None = None
    cutoff: int | None = None


@dataclass
class Split:
    task: str
    classes: int
    categorical: list[int]
    half_a_rows: int
    train: Part
    test: Part
    valid: Part | None

    @property
    def is_classification(self) -> bool:
        return self.classes > 0

    def labels_for_own_code(self, part: Part) -> Array:
        """A copy. A survival task's are as scikit-survival takes them, and no longer negative where censored."""
        if self.task == "survival":
            return np.rec.fromarrays([part.y > 0, abs(part.y)], dtype=[("event", bool), ("time", float)])
        return part.y.copy()


@dataclass
class Model:
    """What the first trees of a fit give. Predictions have a row for each row, and a column for each class."""

    train: Array
    test: Array
    seconds: float
    leaves: int = 0
    trees_used: int | None = None


def xgboost_leaves(saved: bytearray) -> list[int]:
    """Each tree's leaves, from the sizes in the binary model. Dumping the trees as text takes half as long as a fit."""
    nodes, pruned = (re.findall(key + rb"S\D+(\d+)", saved) for key in (b"num_nodes", b"num_deleted"))
    return [(int(all_nodes) - int(gone) + 1) // 2 for all_nodes, gone in zip(nodes, pruned, strict=True)]


def xgboost_models(arguments: Arguments, split: Split, counts: list[int]) -> Iterator[Model]:
    import xgboost

    is_aft = arguments["objective"] == "survival:aft"

    def matrix(part: Part) -> xgboost.DMatrix:
        kinds = ["c" if feature in split.categorical else "q" for feature in range(part.X.shape[1])]
        targets = {"label": part.y, "weight": part.weights, "group": part.sizes}
        if part.sizes is not None and part.weights is not None:
            targets["weight"] = np.add.reduceat(part.weights, np.cumsum(part.sizes) - part.sizes) / part.sizes
        if is_aft:
            latest = np.where(part.y > 0, part.y, np.inf)
            targets = {"label_lower_bound": abs(part.y), "label_upper_bound": latest, "weight": part.weights}
        return xgboost.DMatrix(part.X, **targets, feature_types=kinds, enable_categorical=True, nthread=1)

    def predict(rows: xgboost.DMatrix, rounds: int) -> Array:
        """AFT predicts a time, and a longer one is a lower risk."""
        values = booster.predict(rows, iteration_range=(0, rounds), output_margin=split.task == "survival")
        return -values if is_aft else values

    seconds: list[float] = []
    best_rounds: list[int] = []

    class Notes(xgboost.callback.TrainingCallback):
        def after_iteration(self, model: xgboost.Booster, epoch: int, evals_log: object) -> bool:
            seconds.append(time.process_time() - start)
            if patience:
                best_rounds.append(model.best_iteration + 1)
            return False

    start = time.process_time()
    del arguments["n_estimators"]
    patience = arguments.pop("early_stopping_rounds", None)
    stopping = [xgboost.callback.EarlyStopping(rounds=patience)] if patience else []
    if patience and split.train.cutoff:
        arguments["eval_metric"] = f"ndcg@{split.train.cutoff}"
    evals = [(matrix(split.valid), "valid")] if patience and split.valid else []
    booster = xgboost.train(
        arguments, matrix(split.train), counts[-1], evals=evals, callbacks=[*stopping, Notes()], verbose_eval=False
    )
    is_linear = arguments.get("booster") == "gblinear"
    leaves = np.cumsum(xgboost_leaves(booster.save_raw("ubj")))
    trees_per_round = len(leaves) // booster.num_boosted_rounds()
    # A booster remembers its last prediction for a matrix, so rising counts cost one pass over the trees in all.
    train, test = matrix(split.train), matrix(split.test)
    for count in counts:
        last = min(count, len(seconds)) - 1
        rounds = best_rounds[last] if patience else count
        kept = 0 if is_linear else rounds
        yield Model(
            predict(train, kept),
            predict(test, kept),
            seconds[last],
            int(leaves[rounds * trees_per_round - 1]) if trees_per_round else 0,
            rounds if patience else None,
        )


def catboost_models(arguments: Arguments, split: Split, counts: list[int]) -> Iterator[Model]:
    import catboost

    def pool(part: Part) -> catboost.Pool:
        values = part.X
        if split.categorical:
            values = values.astype(object)
            values[:, split.categorical] = np.nan_to_num(part.X[:, split.categorical], nan=-1).astype(int)
        return catboost.Pool(values, part.y, cat_features=split.categorical, weight=part.weights, thread_count=1)

    start = time.process_time()
    patience = arguments.get("early_stopping_rounds")
    estimator = catboost.CatBoostClassifier if split.is_classification else catboost.CatBoostRegressor
    model = estimator(**arguments)
    model.fit(pool(split.train), eval_set=pool(split.valid) if patience and split.valid else None)
    losses = next(iter(model.get_evals_result()["validation"].values())) if patience else []
    trained = len(losses) or counts[-1]
    seconds = time.process_time() - start
    leaves = np.cumsum(model.get_tree_leaf_counts())
    predict = model.predict_proba if split.is_classification else model.predict
    pools = pool(split.train), pool(split.test)
    for count in counts:
        rounds = int(np.argmin(losses[:count])) + 1 if patience else count
        train, test = (by_class(predict(rows, ntree_end=rounds, thread_count=1), model, split) for rows in pools)
        share = min(count, trained) / trained
        yield Model(train, test, seconds * share, int(leaves[rounds - 1]), rounds if patience else None)


def fit_scikit_learn(kind: str, arguments: Arguments, split: Split, **more: Array) -> tuple[Any, float]:
    from sklearn import ensemble

    start = time.process_time()
    model = getattr(ensemble, kind + ("Classifier" if split.is_classification else "Regressor"))(**arguments)
    model.fit(split.train.X, split.train.y, sample_weight=split.train.weights, **more)
    return model, time.process_time() - start


def boosting_models(arguments: Arguments, split: Split, counts: list[int]) -> Iterator[Model]:
    valid = split.valid if "n_iter_no_change" in arguments else None
    more = {"X_val": valid.X, "y_val": valid.y, "sample_weight_val": valid.weights} if valid else {}
    model, seconds = fit_scikit_learn("HistGradientBoosting", arguments, split, **more)
    leaves = np.cumsum([sum(tree.get_n_leaf_nodes() for tree in trees) for trees in model._predictors])
    staged = model.staged_predict_proba if split.is_classification else model.staged_predict
    stages = zip(staged(split.train.X), staged(split.test.X), strict=True)
    rounds = 0
    for count in counts:
        # It may have stopped by itself, and then keeps every round that it trained.
        while rounds < min(count, model.n_iter_):
            train, test = next(stages)
            rounds += 1
        yield Model(
            by_class(train, model, split),
            by_class(test, model, split),
            seconds * rounds / model.n_iter_,
            int(leaves[rounds - 1]),
            rounds if valid else None,
        )


def forest_models(kind: str, arguments: Arguments, split: Split, counts: list[int]) -> Iterator[Model]:
    forest, seconds = fit_scikit_learn(kind, arguments, split)
    parts = [part.X.astype(np.float32) for part in (split.train, split.test)]
    # A forest adds its trees' predictions in this order, and then divides.
    sums, leaves = [0.0, 0.0], 0
    for count, tree in enumerate(forest.estimators_, 1):
        predict = tree.predict_proba if split.is_classification else tree.predict
        sums = [total + predict(rows) for total, rows in zip(sums, parts, strict=True)]
        leaves += int(tree.get_n_leaves())
        if count in counts:
            train, test = (by_class(total / count, forest, split) for total in sums)
            yield Model(train, test, seconds * count / counts[-1], leaves)


def own_models(name: str, arguments: Arguments, split: Split) -> Iterator[Model]:
    make = own_function(name)
    random.seed(0)
    np.random.seed(0)
    start = time.process_time()
    model = make(**arguments)
    labels = split.train.y.astype(int) if split.is_classification else split.labels_for_own_code(split.train)
    weights = {} if split.train.weights is None else {"sample_weight": split.train.weights.copy()}
    # Copies keep a model that changes its input from changing the next one's.
    model.fit(split.train.X.copy(), labels, **weights)
    seconds = time.process_time() - start
    predict = model.predict_proba if split.is_classification else model.predict
    train, test = (by_class(np.asarray(predict(part.X.copy())), model, split) for part in (split.train, split.test))
    yield Model(train, test, seconds)


def by_class(predictions: Array, model: Any, split: Split) -> Array:
    """Gives a class that the training rows lack its column, of zeros."""
    if not split.is_classification or predictions.ndim == 1 or predictions.shape[1] == split.classes:
        return predictions
    probabilities = np.zeros((len(predictions), split.classes))
    probabilities[:, np.asarray(model.classes_, dtype=float).astype(int)] = predictions
    return probabilities


def own_function(name: str) -> Callable[..., Any]:
    _, module, function = name.split(":")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    return getattr(importlib.import_module(module), function)


def models(learner: str, arguments: Arguments, split: Split, counts: list[int]) -> Iterator[Model]:
    if learner == "xgboost":
        return xgboost_models(arguments, split, counts)
    if learner == "catboost":
        return catboost_models(arguments, split, counts)
    if learner == "hist_gradient_boosting":
        return boosting_models(arguments, split, counts)
    if learner in ("random_forest", "extra_trees"):
        return forest_models(learner.title().replace("_", ""), arguments, split, counts)
    return own_models(learner, arguments, split)


def class_major(predictions: Array, part: Part, split: Split) -> Array:
    """The trainer's layout: the positive class's probabilities, each class's in turn, or values."""
    columns = np.asarray(predictions, dtype=float).reshape(len(part.y), -1)
    if split.task == "binary" and columns.shape[1] == 2:
        columns = columns[:, 1:]
    expected = split.classes if split.task == "multiclass" else 1
    if columns.shape[1] != expected:
        raise ValueError(f"the model predicts {columns.shape[1]} numbers for a row, where the task needs {expected}")
    if split.is_classification and ((columns < 0).any() or (columns > 1 + 1e-6).any()):
        raise ValueError("predict_proba must give probabilities, from 0 to 1")
    return columns.T + 0.0


def own_score(name: str, split: Split, part: Part, predictions: Array, rows: slice) -> dict[str, float | str]:
    """The value, or why there is none."""
    metric = own_function(name)
    more = {} if part.weights is None else {"sample_weight": part.weights[rows].copy()}
    if part.sizes is not None:
        more["group"] = np.unique(np.repeat(np.arange(len(part.sizes)), part.sizes)[rows], return_counts=True)[1]
    try:
        score = float(metric(split.labels_for_own_code(part)[rows], predictions[rows].copy(), **more))
    except (ValueError, ArithmeticError) as error:
        return {"Err": f"{name} raised {type(error).__name__}: {error}"[:200]}
    return {"Ok": score} if math.isfinite(score) else {"Err": f"{name} gave {score}"}


def own_scores(metrics: list[str], split: Split, train: Array, test: Array) -> list[list[dict[str, float | str]]]:
    """Each metric on the training rows, the test rows and each half of those, from class-major predictions."""
    train, test = (columns[0] if len(columns) == 1 else columns.T for columns in (train, test))
    half = split.half_a_rows
    views = [(split.train, train, slice(None))]
    views += [(split.test, test, rows) for rows in (slice(None), slice(half), slice(half, None))]
    return [[own_score(name, split, *view) for view in views] for name in metrics]


class Trainer:
    """The other end of the pipes."""

    def __init__(self, requests: BinaryIO, replies: BinaryIO) -> None:
        self.requests, self.replies = requests, replies

    def numbers(self, count: int) -> Array:
        return np.frombuffer(self.requests.read(8 * count), dtype="<f8").copy()

    def reply(self, message: object, *arrays: Array) -> None:
        announced = {"reply": message, "numbers": sum(array.size for array in arrays)}
        self.replies.write(json.dumps(announced).encode() + b"\n")
        for array in arrays:
            self.replies.write(np.ascontiguousarray(array, dtype="<f8").tobytes())
        self.replies.flush()

    def part(self, features: int, rows: int, is_weighted: bool, queries: Arguments | None) -> Part:
        values = self.numbers(rows * features).reshape(features, rows).T
        labels = self.numbers(rows)
        weights = self.numbers(rows) if is_weighted else None
        ranking = (np.array(queries["sizes"]), queries["cutoff"]) if queries else ()
        return Part(np.clip(values, -LARGEST, LARGEST, order="C"), labels, weights, *ranking)

    def split(self, features: int, parts: list[Arguments], **facts: Any) -> Split:
        train, test, *valid = (self.part(features, **part) for part in parts)
        return Split(train=train, test=test, valid=next(iter(valid), None), **facts)

    def fit(self, split: Split, learner: str, arguments: Arguments, counts: list[int], metrics: list[str]) -> None:
        for model in models(learner, arguments, split, counts):
            train, test = class_major(model.train, split.train, split), class_major(model.test, split.test, split)
            facts = {"seconds": model.seconds, "leaves": model.leaves, "trees_used": model.trees_used}
            self.reply({"Model": {**facts, "scores": own_scores(metrics, split, train, test)}}, train, test)

    def score(self, split: Split, metrics: list[str]) -> None:
        columns = split.classes if split.task == "multiclass" else 1
        train, test = (self.numbers(len(part.y) * columns).reshape(columns, -1) for part in (split.train, split.test))
        self.reply({"Scores": own_scores(metrics, split, train, test)})

    def serve(self) -> None:
        for line in self.requests:
            ((kind, request),) = json.loads(line).items()
            try:
                if kind == "Split":
                    split = self.split(**request)
                elif kind == "Fit":
                    self.fit(split, **request)
                else:
                    self.score(split, **request)
            except Exception as error:
                traceback.print_exc()
                # XGBoost and CatBoost report a failed allocation as an error of their own.
                lacks_memory = isinstance(error, MemoryError) or "bad_alloc" in str(error)
                blame = "Memory" if lacks_memory else "Machine" if isinstance(error, (ImportError, OSError)) else "Run"
                cause = f"{type(error).__name__}: {error}".partition("Stack trace:")[0].strip()[:500]
                self.reply({"Failed": {"cause": cause, "blame": blame}})


def main() -> None:
    # Libraries and users' code print, which would garble the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    Trainer(sys.stdin.buffer, replies).serve()


if __name__ == "__main__":
    main()
