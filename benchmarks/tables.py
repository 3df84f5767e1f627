"""Compares `coppice recommend --fit` with its peers on tables with dates, names and text, as people have them.

Run `scripts/benchmark tables`. Every system gets the same two thirds of a table's rows, and is scored on the rest. What
has been measured is kept in the folder `--work`, so the same command resumes.
"""

import argparse
import json
import resource
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scoring import loss
from table_peers import PEERS, Problem

MOST_ROWS = 20_000
OURS = "Coppice"


@dataclass
class Table:
    path: str
    task: str
    target: str = "target"
    drop: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    # The format of each date. Only the peers are told.
    dates: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return Path(self.path).name


ISO = "ISO8601"
TABLES = [
    Table("raw/tate-artworks", "regression"),
    Table("raw/clinic-tests", "binary"),
    Table("raw/college-earnings", "regression"),
    Table("raw/daily-births", "regression", dates={"date": ISO}),
    Table("raw/loan-rates", "regression", dates={"issue_month": "%b-%Y"}),
    Table("raw/pizza-orders", "multiclass", dates={"date": ISO, "time": "%H:%M:%S"}),
    Table("raw/restaurant-inspections", "regression"),
    Table("binary/amazon-employee-access", "binary", "ACTION"),
    Table("binary/click-prediction-small", "binary", "click"),
    Table("regression/metro-traffic", "regression", "traffic_volume"),
    Table("regression/appliances-energy", "regression", "Appliances", ["rv1", "rv2"], dates={"date": ISO}),
    Table("regression/hotel-rates", "regression", "avg_price_per_room", ["rownames"], dates={"arrival_date": ISO}),
    Table("regression/melbourne-houses", "regression", "Price", dates={"Date": "%d/%m/%Y"}),
    Table("large/nyc-flights", "binary", "late"),
    Table("large/diabetes-130", "binary", "readmitted_30", ["encounter_id"], ["diag_1", "diag_2", "diag_3"]),
]


def cut(table: Table, data: Path, folder: Path) -> None:
    """Writes a seeded draw of the rows, in their order and spelt as they were, as train.csv and test.csv."""
    rows = pd.read_csv(data / f"{table.path}.csv.gz", dtype=str, keep_default_na=False).drop(columns=table.drop)
    drawn = np.random.default_rng(1).permutation(len(rows))[:MOST_ROWS]
    test, train = np.split(drawn, [len(drawn) // 3])
    folder.mkdir(parents=True, exist_ok=True)
    rows.iloc[np.sort(train)].to_csv(folder / "train.csv", index=False)
    rows.iloc[np.sort(test)].to_csv(folder / "test.csv", index=False)


def read(table: Table, folder: Path) -> tuple[Problem, Any, list[str]]:
    """The problem as the peers get it, the test rows' labels, and the classes."""
    as_text = dict.fromkeys([*table.categorical, table.target], str)
    sides = {side: pd.read_csv(folder / f"{side}.csv", dtype=as_text, na_values="?") for side in ("train", "test")}
    rows = pd.concat(sides)
    for name, spelling in table.dates.items():
        rows[name] = pd.to_datetime(rows[name], format=spelling, utc=True).dt.tz_localize(None)
    target = rows.pop(table.target)
    classes = [] if table.task == "regression" else sorted(set(target))
    labels = target.map(classes.index) if classes else target.astype(float)
    problem = Problem(table.task, rows.loc["train"], labels.loc["train"].to_numpy(), rows.loc["test"])
    return problem, labels.loc["test"].to_numpy(), classes


def coppice_fit(binary: Path, table: Table, folder: Path, classes: list[str]) -> Any:
    fit: list[str | Path] = ["recommend", folder / "train.csv", "--target", table.target, "--task", table.task]
    fit += [*(f"--categorical={name}" for name in table.categorical), "--fit", "--slots=1", "--out", folder / "model"]
    predict: list[str | Path] = ["predict", folder / "model", folder / "test.csv", "--out", folder / "predicted.csv"]
    (folder / "predicted.csv").unlink(missing_ok=True)
    with open(folder / "coppice.log", "w") as log:
        for arguments in (fit, predict):
            subprocess.run([binary, *arguments], stdout=log, stderr=log, check=True)
    predicted = pd.read_csv(folder / "predicted.csv")
    if table.task == "regression":
        return predicted["prediction"].to_numpy()
    probabilities = predicted[[f"p_{name}" for name in classes]].to_numpy()
    return probabilities[:, 1] if table.task == "binary" else probabilities


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(options: argparse.Namespace, table: Table, system: str) -> dict[str, Any]:
    folder = options.work / table.name
    record = folder / f"{system}.json"
    if not (folder / "test.csv").exists():
        cut(table, options.data, folder)
    if not record.exists():
        problem, labels, classes = read(table, folder)
        start = cpu_seconds()
        predicted = coppice_fit(options.binary, table, folder, classes) if system == OURS else PEERS[system](problem)
        record.write_text(json.dumps({"seconds": cpu_seconds() - start, "loss": loss(table.task, labels, predicted)}))
    return {"table": table.name, "system": system, **json.loads(record.read_text())}


def report(measured: pd.DataFrame) -> None:
    systems = list(measured["system"].unique())
    losses, seconds = (measured.pivot(index="table", columns="system", values=name) for name in ("loss", "seconds"))

    def row(title: str, cells: list[str]) -> None:
        print("| " + " | ".join([title, *cells]) + " |")

    row("table", systems)
    row("---", ["---"] * len(systems))
    for name, of_table in losses.iterrows():
        row(str(name), [f"{of_table[system]:.5g}" for system in systems])
    if OURS in systems:
        wins = {peer: f"{(losses[OURS] < losses[peer]).sum()} of {len(losses)}" for peer in systems if peer != OURS}
        row("**Coppice wins**", [wins.get(system, "") for system in systems])
    row("**CPU seconds**", [f"{seconds[system].sum():.0f}" for system in systems])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True, help="holds the folders that TABLES names")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--systems", nargs="+", choices=[OURS, *PEERS], default=[OURS, *PEERS])
    parser.add_argument("--tables", nargs="+", choices=[table.name for table in TABLES], help="by default, all")
    options = parser.parse_args()
    tables = [table for table in TABLES if not options.tables or table.name in options.tables]
    report(pd.DataFrame(measure(options, table, system) for system in options.systems for table in tables))


if __name__ == "__main__":
    main()
