"""Measures Coppice against its peers, checks that their numbers agree, and prints ratios. Run scripts/benchmark."""

import argparse
import os
import re
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import peers
from ours import Measured, Study, peak_bytes
from postgres import private_postgres

EXAMPLES = Path(__file__).parent.parent / "examples" / "data"
SOME_DEPTHS = "max_depth = [3, 6, 9, 12, 15, 18, 21]\nnum_estimators = "
# Parts of the thesis's grid, at the rate 0.1, which is psi on these two.
LARGER = {
    "semeion": "",
    "bank-marketing": SOME_DEPTHS + '"thesis"',
    "skin-segmentation": SOME_DEPTHS + "{ from = 50, to = 400, count = 20 }",
}
PARTS = ["examples", "larger", "memory", "slots", "queue"]


@dataclass
class Row:
    name: str
    ours: Measured
    alone: float
    optuna: float
    expert: float
    planned: float
    planned_bytes: int

    def __str__(self) -> str:
        cpu = self.ours.cpu
        ratios = " | ".join(f"{seconds / cpu:.1f}" for seconds in (self.alone, self.optuna, self.expert))
        plan = f"{self.planned / cpu:.2f} | {self.planned_bytes / self.ours.trainer_peak_bytes:.1f}"
        return f"| {self.name} | {cpu:.1f} | {ratios} | {self.ours.boosting / cpu:.0%} | {plan} |"


def compare(options: argparse.Namespace, storage: str, trial: float, file: Path) -> Row:
    name = file.name.split(".")[0]
    study = Study.write(options.binary, options.scratch / name, [file], LARGER.get(name, ""))
    planned = study.plan()
    ours = study.run()
    grid = peers.Grid.read(study.export_prepared())
    alone = peers.one_fit_each(grid, options.pairs)
    peers.optuna_agrees(grid, storage)
    return Row(name, ours, alone, alone + trial * len(grid.results), peers.expert_script(grid), *planned)


def table(options: argparse.Namespace, storage: str, trial: float, files: list[Path]) -> list[Row]:
    print("\nEach peer's CPU time, estimated from a sample at every depth, over Coppice's measured CPU time:\n")
    print("| dataset | Coppice, s | one fit each | Optuna | expert | in boosting | plan/real time | plan/real memory |")
    print("| --- " * 8 + "|", flush=True)
    rows = []
    with ProcessPoolExecutor(options.jobs) as pool:
        for row in pool.map(partial(compare, options, storage, trial), files):
            print(row, flush=True)
            rows.append(row)
    return rows


def plain_peak_bytes(out: Path) -> int:
    grid = peers.Grid.read(out)
    peers.fit_alone(grid, next(grid.results.sort_values(["max_depth", "num_estimators"], ascending=False).itertuples()))
    return peak_bytes(os.getpid())


def memory(options: argparse.Namespace) -> None:
    files, space = [options.data / "binary" / "spambase.arff.gz"], 'max_depth = [22]\nnum_estimators = "thesis"'
    study = Study.write(options.binary, options.scratch / "memory", files, space)
    ours = study.run().trainer_peak_bytes
    with ProcessPoolExecutor(1) as pool:
        plain = pool.submit(plain_peak_bytes, study.export_prepared()).result()
    print(f"\nPeak memory on spambase at depth 22: a trainer {ours / 1e6:.0f} MB, plain LightGBM {plain / 1e6:.0f} MB")


def slots(options: argparse.Namespace) -> None:
    study = Study.write(options.binary, options.scratch / "slots", sorted(EXAMPLES.glob("*.gz"))[:6])
    one, two = study.run(1, "one").wall, study.run(2, "two").wall
    start = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(partial(study.run, 1), ["left", "right"]))
    apart = 2 * one / (time.perf_counter() - start)
    print(f"\nTwo slots against one: {one / two:.2f} times; two independent processes: {apart:.2f} times")


def queue(options: argparse.Namespace, server: str, trial: float) -> None:
    program = options.binary.parent / "examples" / "load_benchmark"
    command = [program, "empty", "--database-url", f"postgres://{server}/coppice"]
    figures = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    job = float(re.findall(r"reported: ([\d.]+) ms", figures)[0]) / 1000
    print(f"{figures}An empty Optuna trial: {trial * 1000:.1f} ms, or {trial / job:.0f} empty jobs", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--data", type=Path, default=os.environ.get("COPPICE_DATA"), help="holds binary/NAME.arff.gz")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--only", nargs="+", metavar="DATASET", help="compare on these datasets alone")
    parser.add_argument("--pairs", type=int, default=1, help="pairs of configurations fitted alone at each depth")
    parser.add_argument("--jobs", type=int, default=2, help="datasets compared at once, each on one core")
    options = parser.parse_args()
    if options.data is None and {"larger", "memory"} & set(options.parts):
        parser.error("the parts `larger` and `memory` need --data; leave them out with --parts examples slots queue")

    def chosen(files: list[Path]) -> list[Path]:
        return [file for file in files if not options.only or file.name.split(".")[0] in options.only]

    with tempfile.TemporaryDirectory() as scratch, private_postgres("coppice", "optuna") as server:
        options.scratch, storage = Path(scratch), f"postgresql+psycopg2://{server}/optuna"
        trial = peers.empty_optuna_trial(storage, 300)
        if "queue" in options.parts:
            queue(options, server, trial)
        if "examples" in options.parts and (files := chosen(sorted(EXAMPLES.glob("*.gz")))):
            rows = table(options, storage, trial, files)
            means = [
                geometric_mean(getattr(row, peer) / row.ours.cpu for row in rows)
                for peer in ("alone", "optuna", "expert")
            ]
            print("| geometric mean | | " + " | ".join(f"{mean:.1f}" for mean in means) + " | | | |")
        if "larger" in options.parts:
            table(
                options,
                storage,
                trial,
                chosen([options.data / "binary" / f"{name}.arff.gz" for name in reversed(LARGER)]),
            )
        if "memory" in options.parts:
            memory(options)
        if "slots" in options.parts:
            slots(options)


if __name__ == "__main__":
    main()
