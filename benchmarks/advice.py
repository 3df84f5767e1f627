"""Compares `coppice recommend` with its peers, on rows that none of them saw. Run `scripts/benchmark advice`.

The datasets are those of findings/unseen.toml. What has been measured is kept in the folder `--work`, so the same
command resumes.
"""

import argparse
import json
import resource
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

TASKS = ["binary", "multiclass", "regression"]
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


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(options: argparse.Namespace, name: str, entry: dict[str, Any]) -> list[dict[str, Any]]:
    folder = options.work / name
    if not list(folder.glob("out/prepared/*/0/test.parquet")):
        Study.of_entries(options.binary, folder, [entry], "max_depth = [1]").export_prepared()
    (prepared,) = folder.glob("out/prepared/*/0")
    train, test = prepared / "train.parquet", prepared / "test.parquet"
    problem = Problem(entry.get("task", "binary"), Rows.read(train), Rows.read(test))
    recommend: list[str | Path] = ["recommend", train, "--task", problem.task, "--json"]
    recommend += ["--metric=logloss"] if problem.task == "multiclass" else []
    # Like its peers, Coppice gets the matrix as it stands.
    recommend += ["--keep-all", "--random-split"]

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
    print("| Coppice | against | won-tied-lost | share won | " + " | ".join(TASKS) + " | CPU time over the peer's |")
    print("| --- " * 8 + "|")

    def tally(rows: pd.DataFrame, ours: str, peer: str) -> str:
        signs = (rows[ours] < rows[peer], rows[ours] == rows[peer], rows[ours] > rows[peer])
        return "-".join(str(sign.sum()) for sign in signs)

    for ours, peer in MATCHES:
        by_task = " | ".join(tally(losses.loc[task], ours, peer) for task in TASKS)
        share, cost = (losses[ours] < losses[peer]).mean(), seconds[ours].sum() / seconds[peer].sum()
        print(f"| {ours} | {peer} | {tally(losses, ours, peer)} | {share:.0%} | {by_task} | {cost:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True, help="holds the folders of findings/sources.csv")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=2, help="datasets measured at once, each on one core")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    entries = known_datasets(options.data, "unseen.toml")
    with ProcessPoolExecutor(options.jobs) as pool:
        measured = pool.map(partial(measure, options), entries, entries.values())
        table = pd.DataFrame(row for rows in measured for row in rows)
    table.to_csv(options.work / "advice.csv", index=False)
    report(table)


if __name__ == "__main__":
    main()
