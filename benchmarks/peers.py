"""The ways of running a grid that Coppice is compared with. Each uses one core and the splits that Coppice prepared."""

import json
import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import optuna
import pandas as pd
from sklearn.metrics import brier_score_loss, roc_auc_score

TOLERANCE = 1e-9
RUN = ["learning_rate", "max_depth", "num_leaves"]


@dataclass
class Grid:
    """One dataset's split, and Coppice's results on it: one row for each distinct model."""

    parts: dict[str, tuple[Any, Any]]
    shared: dict[str, Any]
    results: pd.DataFrame

    @classmethod
    def read(cls, out: Path) -> "Grid":
        (folder,) = out.glob("prepared/*/0")
        tables = {name: pd.read_parquet(folder / f"{name}.parquet").to_numpy(float) for name in ("train", "test")}
        results = pd.read_csv(out / "results.csv", float_precision="round_trip")
        if "learning_rate" not in results:
            results["learning_rate"] = 0.1
        return cls(
            {name: (np.ascontiguousarray(table[:, :-1]), table[:, -1]) for name, table in tables.items()},
            json.loads((folder / "params.json").read_text()),
            results.drop_duplicates([*RUN, "num_estimators"]).sort_values([*RUN, "num_estimators"]),
        )

    def params(self, row: Any) -> dict[str, Any]:
        return {**self.shared, **{name: getattr(row, name) for name in RUN}}

    def depths(self) -> Iterator[pd.DataFrame]:
        return (rows for _, rows in self.results.groupby("max_depth"))


def check(row: Any, part: str, y: Any, p: Any) -> None:
    """Computes the thesis's three metrics, and stops the benchmark unless they are Coppice's."""
    clipped = np.clip(p, 1e-15, 1 - 1e-15)
    logloss = -np.log(np.where(y == 1, clipped, 1 - clipped)).mean()
    for metric, value in {"auc": roc_auc_score(y, p), "brier": brier_score_loss(y, p), "logloss": logloss}.items():
        if not abs(value - getattr(row, f"{part}_{metric}")) <= TOLERANCE:
            raise SystemExit(f"{part}_{metric} is {value} in Python and differs in Coppice: {row}")


def fit_alone(grid: Grid, row: Any) -> float:
    """Fits and scores one configuration from scratch. Returns its test AUC."""
    booster = lightgbm.train(grid.params(row), lightgbm.Dataset(*grid.parts["train"]), row.num_estimators)
    for part, (x, y) in grid.parts.items():
        p = booster.predict(x, num_threads=1)
        check(row, part, y, p)
    return float(roc_auc_score(y, p))


def one_fit_each(grid: Grid, pairs: int) -> float:
    """Estimated CPU seconds to fit every configuration alone.

    At each depth it draws pairs of configurations that mirror each other in rate and tree count, which is unbiased
    and keeps a cheap draw beside a dear one.
    """
    draw, total = random.Random(1), 0.0
    for depth in grid.depths():
        rows = list(depth.itertuples())
        start = time.process_time()
        for index in [draw.randrange(len(rows)) for _ in range(pairs)]:
            fit_alone(grid, rows[index])
            fit_alone(grid, rows[-1 - index])
        total += (time.process_time() - start) / (2 * pairs) * len(rows)
    return total


def expert_script(grid: Grid) -> float:
    """Estimated CPU seconds for a script that bins once and reads every tree count off one run.

    At each depth it trains one run, taking the rates in turn.
    """
    start = time.process_time()
    train = lightgbm.Dataset(*grid.parts["train"], params=grid.shared).construct()
    # Past 10,000 rows the running train scores are exact only on a copy of the rows that is not bundled.
    copied = ["train", "test"] if train.num_data() >= 10_000 else ["test"]
    scored = {name: lightgbm.Dataset(*grid.parts[name], reference=train).construct() for name in copied}
    total = time.process_time() - start
    for turn, depth in enumerate(grid.depths()):
        runs = [list(rows.itertuples()) for _, rows in depth.groupby("learning_rate")]
        start = time.process_time()
        one_run(grid, train, scored, runs[turn % len(runs)])
        total += (time.process_time() - start) * len(runs)
    return total


def one_run(grid: Grid, train: lightgbm.Dataset, scored: dict[str, lightgbm.Dataset], rows: list[Any]) -> None:
    booster = lightgbm.Booster({**grid.params(rows[0]), "metric": "none"}, train)
    for name, dataset in scored.items():
        booster.add_valid(dataset, name)
    rounds, finished = 0, False
    for row in rows:
        while rounds < row.num_estimators and not finished:
            rounds, finished = rounds + 1, booster.update()
        for part, (_, y) in grid.parts.items():

            def judge(p: Any, _: Any, row: Any = row, part: str = part, y: Any = y) -> tuple[str, float, bool]:
                check(row, part, y, p)
                return part, 0.0, True

            booster.eval(scored.get(part, train), part, judge)


def optuna_agrees(grid: Grid, storage: str) -> None:
    """Runs a few real trials through Optuna's grid sampler, and checks what it stored against Coppice."""
    rows = list(grid.results[grid.results.max_depth == 3].head(3).itertuples())
    sampler = optuna.samplers.GridSampler({"row": list(range(len(rows)))})
    study = optuna.create_study(storage=storage, sampler=sampler, direction="maximize")
    study.optimize(lambda trial: fit_alone(grid, rows[trial.suggest_int("row", 0, len(rows) - 1)]), len(rows))
    if not abs(study.best_value - max(row.test_auc for row in rows)) <= TOLERANCE:
        raise SystemExit("Optuna's best AUC is not Coppice's")


def empty_optuna_trial(storage: str, trials: int) -> float:
    """Wall seconds for one trial that trains nothing, over the first trials of the thesis's grid.

    Later trials cost more, since the grid sampler reads all earlier ones.
    """
    space = {"rate": list(range(6)), "depth": list(range(21)), "trees": list(range(21))}
    study = optuna.create_study(storage=storage, sampler=optuna.samplers.GridSampler(space, seed=1))
    start = time.perf_counter()
    study.optimize(lambda trial: sum(trial.suggest_int(name, 0, values[-1]) for name, values in space.items()), trials)
    return (time.perf_counter() - start) / trials


optuna.logging.set_verbosity(optuna.logging.WARNING)
