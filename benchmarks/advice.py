"""Compares `coppice recommend` with its peers, on rows that none of them saw. Run `scripts/benchmark advice`.

Each dataset, and every dataset of its family, is left out of the knowledge that advises it. What has been measured is
kept in the folder `--work`, so the same command resumes.
"""

import argparse
import json
import random
import resource
import shutil
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from ours import Study, known_datasets
from scoring import Rows, loss
from tuners import PEERS, Problem

DRAWN = {"binary": 12, "multiclass": 8, "regression": 12}
# Rows x features x trees a round. Optuna would take hours on the larger datasets.
MOST_CELLS = 125_000
FOLDS = 4
MATCHES = [
    ("first pick", "defaults"),
    ("first pick", "FLAML zero-shot"),
    ("first pick", "Optuna"),
    ("--fit", "defaults"),
    ("--fit", "FLAML zero-shot"),
    ("--fit", "LGBM-TD"),
    ("--fit", "Optuna"),
]


def coppice(options: argparse.Namespace, *arguments: str | Path) -> str:
    done = subprocess.run([options.binary, *arguments], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return done.stdout


def draw(options: argparse.Namespace) -> list[str]:
    """A seeded draw for each task, among the datasets that are small enough."""
    names = []
    datasets = json.loads((options.knowledge / "study.json").read_text())["datasets"]
    for task, count in DRAWN.items():

        def is_small(dataset: dict[str, Any], task: str = task) -> bool:
            trees = len(dataset["classes"]) if task == "multiclass" else 1
            return bool(dataset["profile"]["rows"] * len(dataset["profile"]["columns"]) * trees <= MOST_CELLS)

        small = sorted(dataset["name"] for dataset in datasets if dataset["task"] == task and is_small(dataset))
        names += random.Random(1).sample(small, min(count, len(small)))
    return names


def family(name: str, entry: dict[str, Any]) -> str:
    return str(entry.get("family", name))


def summary_without(options: argparse.Namespace, families: list[str], fold: int) -> Path:
    summary = options.work / f"summary-{fold}.json"
    if not summary.exists():
        copy = options.work / f"knowledge-{fold}"
        copy.mkdir(exist_ok=True)
        for table in ("results.parquet", "datasets.csv", "study.json"):
            shutil.copy(options.knowledge / table, copy)
        left_out = [name for name, entry in known_datasets(options.data).items() if family(name, entry) in families]
        coppice(options, "analyze", copy, "--summary", summary, *(f"--exclude={name}" for name in left_out))
    return Path(summary)


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(options: argparse.Namespace, name: str, summary: Path) -> list[dict[str, Any]]:
    entry, folder = known_datasets(options.data)[name], options.work / name
    if not list(folder.glob("out/prepared/*/0/test.parquet")):
        Study.of_entries(options.binary, folder, [entry], "max_depth = [1]").export_prepared()
    (prepared,) = folder.glob("out/prepared/*/0")
    train, test = prepared / "train.parquet", prepared / "test.parquet"
    problem = Problem(entry.get("task", "binary"), Rows.read(train), Rows.read(test))
    recommend: list[str | Path] = ["recommend", train, "--task", problem.task, "--from", summary, "--json"]
    recommend += ["--metric=logloss"] if problem.task == "multiclass" else []

    def first_pick(problem: Problem) -> Any:
        return problem.fit_and_predict(**json.loads(coppice(options, *recommend))["params"])

    def fit(problem: Problem) -> Any:
        coppice(options, *recommend, "--fit", "--slots=1", "--out", folder / "model")
        coppice(options, "predict", folder / "model", test, "--out", folder / "predicted.parquet")
        predicted = pd.read_parquet(folder / "predicted.parquet")
        if problem.task == "regression":
            return predicted["prediction"].to_numpy()
        probabilities = predicted[sorted(predicted.columns[1:], key=lambda column: float(column[2:]))].to_numpy()
        return probabilities[:, 1] if problem.task == "binary" else probabilities

    ours: dict[str, Callable[[Problem], Any]] = {"first pick": first_pick, "--fit": fit}
    measured = []
    for system, predict in {**PEERS, **ours}.items():
        record = folder / f"{system.strip('-')}.json"
        if not record.exists():
            start = cpu_seconds()
            found = loss(problem.task, problem.test.y, predict(problem))
            record.write_text(json.dumps({"loss": found, "seconds": cpu_seconds() - start}))
        measured.append({"dataset": name, "task": problem.task, "system": system, **json.loads(record.read_text())})
    return measured


def report(table: pd.DataFrame) -> None:
    losses = table.pivot(index=["task", "dataset"], columns="system", values="loss")
    seconds = table.pivot(index=["task", "dataset"], columns="system", values="seconds")
    print("| Coppice | against | won-tied-lost | share won | " + " | ".join(DRAWN) + " | CPU time over the peer's |")
    print("| --- " * 8 + "|")

    def tally(rows: pd.DataFrame, ours: str, peer: str) -> str:
        signs = (rows[ours] < rows[peer], rows[ours] == rows[peer], rows[ours] > rows[peer])
        return "-".join(str(sign.sum()) for sign in signs)

    for ours, peer in MATCHES:
        by_task = " | ".join(tally(losses.loc[task], ours, peer) for task in DRAWN)
        share, cost = (losses[ours] < losses[peer]).mean(), seconds[ours].sum() / seconds[peer].sum()
        print(f"| {ours} | {peer} | {tally(losses, ours, peer)} | {share:.0%} | {by_task} | {cost:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True, help="holds the folders of findings/sources.csv")
    parser.add_argument("--knowledge", type=Path, required=True, help="the output folder of scripts/rebuild-knowledge")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=2, help="datasets measured at once, each on one core")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    known, names = known_datasets(options.data), draw(options)
    families = sorted({family(name, known[name]) for name in names})
    summaries = [summary_without(options, families[fold::FOLDS], fold) for fold in range(FOLDS)]
    advisers = [summaries[families.index(family(name, known[name])) % FOLDS] for name in names]
    with ProcessPoolExecutor(options.jobs) as pool:
        table = pd.DataFrame(row for rows in pool.map(partial(measure, options), names, advisers) for row in rows)
    table.to_csv(options.work / "advice.csv", index=False)
    report(table)


if __name__ == "__main__":
    main()
