"""The CPU time of an XGBoost study of the thesis's kind, against one fit each and against a careful script."""

import argparse
import ctypes
import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xgboost
from ours import CHECKOUT, Study
from scoring import Rows
from sklearn import metrics

SPACE = 'learning_rate = "thesis"\nmax_depth = {depths}\nn_estimators = "thesis"'

PR_SET_CHILD_SUBREAPER = 36


def cpu_seconds_of(study: Study) -> float:
    """A trainer does not wait for its Python as it ends, so this process adopts that, to count its time too."""
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise SystemExit("this benchmark needs Linux")
    measured = study.run()
    seconds = measured.cpu
    with suppress(ChildProcessError):
        while True:
            usage = os.wait4(-1, 0)[2]
            seconds += usage.ru_utime + usage.ru_stime
    if seconds < measured.boosting:
        raise SystemExit("the time of a Python child was not counted")
    return seconds


def score(y: Any, predicted: Any) -> list[float]:
    """The thesis's three metrics."""
    clipped = np.clip(np.where(y > 0, predicted, 1 - predicted), 1e-15, 1)
    return [metrics.roc_auc_score(y, predicted), np.mean((y - predicted) ** 2), -np.mean(np.log(clipped))]


def fit_and_score(parts: list[Rows], rate: float, depth: int, counts: list[int]) -> float:
    """The CPU seconds of one fit, and of the metrics at each tree count."""
    start = time.process_time()
    params = {"objective": "binary:logistic", "learning_rate": rate, "max_depth": depth, "nthread": 1}
    train, test = (xgboost.DMatrix(part.x, part.y, nthread=1) for part in parts)
    booster = xgboost.train(params, train, counts[-1])
    for count in counts:
        for matrix, part in zip((train, test), parts, strict=True):
            score(part.y, booster.predict(matrix, iteration_range=(0, count)).astype(float))
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--datasets", nargs="+", default=["cmc", "credit-g", "wine-quality-red"])
    parser.add_argument("--depths", nargs="+", type=int, default=list(range(3, 23)))
    parser.add_argument("--sample", type=int, default=40, help="configurations a dataset that are timed alone")
    arguments = parser.parse_args()
    files = [CHECKOUT / "examples/data" / f"{name}.csv.gz" for name in arguments.datasets]
    with tempfile.TemporaryDirectory() as folder:
        study = Study.write(arguments.binary.resolve(), Path(folder), files, SPACE.format(depths=arguments.depths))
        file = study.folder / "study.toml"
        file.write_text('learner = "xgboost"\n' + file.read_text())
        ours = cpu_seconds_of(study)
        out = study.export_prepared()
        settings = ["learning_rate", "max_depth", "n_estimators"]
        careful = alone = 0.0
        for name, rows in pd.read_parquet(out / "results.parquet").groupby("dataset"):
            parts = [Rows.read(out / "prepared" / str(name) / "0" / f"{part}.parquet") for part in ("train", "test")]
            configurations = rows[settings].drop_duplicates()
            for (rate, depth), run in configurations.groupby(settings[:2]):
                careful += fit_and_score(parts, rate, depth, sorted(run.n_estimators))
            drawn = configurations.sample(arguments.sample, random_state=0).itertuples(index=False)
            seconds = [fit_and_score(parts, rate, depth, [trees]) for rate, depth, trees in drawn]
            alone += float(np.mean(seconds)) * len(configurations)
    print(f"Coppice: {ours:.1f} CPU seconds, from the files to the report")
    print(f"one fit each, estimated from a sample: {alone:.1f}, of which Coppice takes {ours / alone:.3f}")
    print(f"a script that shares tree counts: {careful:.1f}, of which Coppice takes {ours / careful:.2f}")


if __name__ == "__main__":
    main()
