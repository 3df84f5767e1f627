"""Measures the grower where no trees can be shared, and the forecasts of its time. Run `scripts/benchmark engine`."""

import argparse
import json
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from ours import CHECKOUT, Study, cost_of, known_datasets
from scoring import Rows, loss

SAMPLED = {
    "binary": ["spambase", "magic", "adult"],
    "multiclass": ["satimage", "cardiotocography", "student-dropout"],
    "regression": ["cpu-act", "california-housing", "wine-quality-white"],
}
SAMPLING = """num_leaves = [15, 31, 127]
[fixed]
learning_rate = 0.02
num_estimators = 1000
bagging_fraction = 0.8
bagging_freq = 1
feature_fraction = 0.8"""
LARGE: dict[str, dict[str, Any]] = {
    "nyc-flights": {"target": "late"},
    "heart-brfss-2020": {"target": "HeartDisease"},
    "diabetes-130": {
        "target": "readmitted_30",
        "categorical": ["diag_1", "diag_2", "diag_3"],
        "drop": ["encounter_id", "patient_nbr", "weight", "payer_code", "medical_specialty"],
    },
}
LEAVES = "num_leaves = [8, 31, 127, 1023]\n[fixed]\nnum_estimators = 300"
PARTS = ["instructions", "sampling", "leaves", "million", "forecast", "fit", "predict"]


def plain_seconds(out: Path, task: str) -> float:
    """The CPU time of `lightgbm.train` on each run of a study. It stops unless their losses are Coppice's."""
    (folder,) = out.glob("prepared/*/0")
    train, test = Rows.read(folder / "train.parquet"), Rows.read(folder / "test.parquet")
    shared, total = json.loads((folder / "params.json").read_text()), 0.0
    results = pd.read_csv(out / "results.csv").drop_duplicates("num_leaves")
    for result in results.to_dict("records"):
        start = time.process_time()
        booster = lightgbm.train({**shared, "num_leaves": result["num_leaves"]}, lightgbm.Dataset(train.x, train.y))
        total += time.process_time() - start
        found = loss(task, test.y, booster.predict(test.x, num_threads=1))
        columns = {"binary": "test_auc", "multiclass": "test_logloss", "regression": "test_rmse"}
        if not np.isclose(1 - found if task == "binary" else found, result[columns[task]], rtol=1e-9, atol=0):
            raise SystemExit(f"the loss is {found} in Python and differs in Coppice: {result}")
    return total


def against_plain(options: argparse.Namespace, name: str, entry: dict[str, Any], space: str) -> float:
    study = Study.of_entries(options.binary, options.scratch / name, [entry], space)
    (planned, planned_bytes), ours = study.plan(), study.run()
    plain = plain_seconds(study.export_prepared(), entry.get("task", "binary"))
    plan = f"{planned / ours.cpu:.2f} | {planned_bytes / ours.trainer_peak_bytes:.1f}"
    print(f"| {name} | {ours.cpu:.1f} | {plain / ours.cpu:.1f} | {ours.boosting / ours.cpu:.0%} | {plan} |", flush=True)
    return plain / ours.cpu


def heading(what: str) -> None:
    print(f"\n{what}\n")
    print("| dataset | Coppice, s | lightgbm.train over it | in boosting | plan/real time | plan/real memory |")
    print("| --- " * 6 + "|")


def sampling(options: argparse.Namespace) -> None:
    heading("Runs with sampling:")
    known = known_datasets(options.data)
    for task, names in SAMPLED.items():
        whole = [{key: value for key, value in known[name].items() if key != "sample_rows"} for name in names]
        ratios = [against_plain(options, name, entry, SAMPLING) for name, entry in zip(names, whole, strict=True)]
        print(f"| **{task}, geometric mean** | | {geometric_mean(ratios):.1f} | | | |")


def leaves(options: argparse.Namespace) -> None:
    heading("8 to 1,023 leaves on large datasets:")
    folder = options.data.resolve() / "large"
    entries = {name: {"path": str(folder / f"{name}.csv.gz"), **keys} for name, keys in LARGE.items()}
    ratios = [against_plain(options, name, entry, LEAVES) for name, entry in entries.items()]
    print(f"| **geometric mean** | | {geometric_mean(ratios):.1f} | | | |")


def instructions(options: argparse.Namespace) -> None:
    files = [CHECKOUT / "examples" / "data" / f"{name}.csv.gz" for name in ("abalone", "credit-g", "splice")]
    study = Study.write(options.binary, options.scratch / "instructions", files, SAMPLING)
    plain = study.run(1, "lightgbm", "--engine=lightgbm").boosting
    expected = (study.folder / "lightgbm" / "results.csv").read_bytes()
    print("\nThe time in LightGBM's boosting calls over the grower's, for the same results.csv:\n")
    flags = Path("/proc/cpuinfo").read_text().split()
    for name, flag in {"avx512": "avx512_vbmi2", "avx2": "avx2", "portable": "fpu"}.items():
        if flag not in flags:
            print(f"{name}: this processor lacks it")
            continue
        ours = study.run(1, name, f"--engine=grower-{name}").boosting
        if (study.folder / name / "results.csv").read_bytes() != expected:
            raise SystemExit(f"grower-{name} gave other results than LightGBM")
        print(f"{name}: {plain / ours:.1f}", flush=True)


def write_million_rows(options: argparse.Namespace) -> Path:
    random = np.random.default_rng(1)
    x = random.normal(size=(1_000_000, 30)).round(3)
    signal = x[:, :10] @ random.normal(size=10) / 2 + x[:, 10] * x[:, 11] + np.sin(2 * x[:, 12])
    file = options.scratch / "million.parquet"
    pd.DataFrame(x).add_prefix("x").assign(y=signal + random.logistic(size=len(x)) > 0).to_parquet(file)
    return file


def million(options: argparse.Namespace) -> None:
    file, space = write_million_rows(options), "max_depth = [3, 9, 15, 21]\n[fixed]\nnum_estimators = 30"
    ours = Study.write(options.binary, options.scratch / "million", [file], space)
    earlier = Study.write(options.earlier, options.scratch / "million-earlier", [file], space)
    (planned, planned_bytes), new, old = ours.plan(), ours.run(), earlier.run()
    if len({(study.folder / "out" / "results.csv").read_bytes() for study in (ours, earlier)}) > 1:
        raise SystemExit("the two releases gave different results")
    print(
        f"\n1,000,000 x 30 took {new.cpu:.0f} s, and a trainer {new.trainer_peak_bytes / 1e6:.0f} MB. The earlier "
        f"release took {old.cpu / new.cpu:.1f} times the time ({old.boosting / new.boosting:.1f} times in boosting) "
        f"and {old.trainer_peak_bytes / new.trainer_peak_bytes:.1f} times the memory. plan/real: "
        f"{planned / new.cpu:.2f} for time, {planned_bytes / new.trainer_peak_bytes:.1f} for memory"
    )


def forecast(options: argparse.Namespace) -> None:
    print("\n| study | Coppice, s | plan/real time | plan/real memory | the status's time left over the real one |")
    print("| --- " * 5 + "|")
    depths = "max_depth = [3, 6, 9, 12, 15, 18, 21]\nnum_estimators = [10, 20, 30, 40, 50, 60]"
    studies = {
        "the thesis's grid on the 12 examples": (sorted((CHECKOUT / "examples" / "data").glob("*.gz")), ""),
        "seven depths on 1,000,000 x 30": ([write_million_rows(options)], depths),
    }
    for number, (name, (files, space)) in enumerate(studies.items()):
        study = Study.write(options.binary, options.scratch / f"forecast-{number}", files, space)
        (planned, planned_bytes), ours = study.plan(), study.run()
        plan = f"{planned / ours.cpu:.2f} | {planned_bytes / ours.trainer_peak_bytes:.1f}"
        print(f"| {name} | {ours.cpu:.0f} | {plan} | {ours.time_left_over_real()} |", flush=True)


def fit(options: argparse.Namespace) -> None:
    file = options.data / "large" / "heart-brfss-2020.csv.gz"
    command = [options.binary, "recommend", file, "--target=HeartDisease", "--fit", "--slots=1"]
    ours, _ = cost_of(*command, "--out", options.scratch / "fitted")
    model = lightgbm.Booster(model_file=options.scratch / "fitted" / "model.txt")
    earlier, _ = cost_of(options.earlier, *command[1:], "--out", options.scratch / "fitted-earlier")
    print(f"\n--fit on {file.name} took {ours:.1f} s for {model.num_trees()} trees.", end=" ")
    print(f"The earlier release took {earlier / ours:.2f} times that.")


def predict(options: argparse.Namespace) -> None:
    """Puts a model of 1,000 trees into a model's folder, and holds `predict` to LightGBM's bits."""
    file, folder, out = write_million_rows(options), options.scratch / "model", options.scratch / "predicted.parquet"
    table = pd.read_parquet(file)
    table[:2000].to_parquet(options.scratch / "few.parquet")
    cost_of(
        options.binary, "recommend", options.scratch / "few.parquet", "--fit", "--preparation=thesis", "--out", folder
    )
    x = np.ascontiguousarray(table.drop(columns="y"))
    model = lightgbm.train(
        {"objective": "binary", "verbosity": -1}, lightgbm.Dataset(x[:50_000], table.y[:50_000]), 1000
    )
    model.save_model(folder / "model.txt")
    # Without its list of hashes, the folder is taken as it stands.
    (folder / ".coppice-model").unlink()
    ours, peak = cost_of(options.binary, "predict", folder, file, "--out", out)
    start = time.process_time()
    expected = model.predict(x, num_threads=1)
    plain = time.process_time() - start
    found = pd.read_parquet(out)
    if not any(np.array_equal(found[column], expected) for column in found.columns[1:]):
        raise SystemExit("coppice predict differs from LightGBM's predict")
    print(f"\nPredicting 1,000,000 rows with 1,000 trees took {ours:.1f} s and {peak / 1e6:.0f} MB, with reading")
    print(f"and writing. LightGBM's predict on a matrix in memory took {plain / ours:.1f} times that.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--data", type=Path, help="holds the folders of findings/sources.csv")
    parser.add_argument(
        "--earlier", type=Path, help="the coppice of another release, for the parts `million` and `fit`"
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    if options.data is None and {"sampling", "leaves", "fit"} & set(options.parts):
        parser.error("the parts `sampling`, `leaves` and `fit` need --data; leave them out with --parts instructions")
    if options.earlier is None and {"million", "fit"} & set(options.parts):
        parser.error("the parts `million` and `fit` need --earlier; leave them out with --parts leaves")
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        for part in (instructions, sampling, leaves, million, forecast, fit, predict):
            if part.__name__ in options.parts:
                part(options)


if __name__ == "__main__":
    main()
