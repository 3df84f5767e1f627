"""Times `coppice analyze` on a study of the thesis's size against pandas and SciPy, and on one ten times as large.

    pip install numpy pandas scipy scikit-learn
    python benchmarks/analysis.py path/to/coppice

Both sides read the CSV, cluster, and run every scenario's tests and bootstrap on one thread. Only Coppice also computes
importance, tunability and portfolios, and writes the tables, figures and report. Times are CPU times.
"""

from __future__ import annotations

import argparse
import itertools
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
sys.path.insert(0, str(Path(__file__).parents[1] / "scripts/reference"))

import numpy as np
import pandas as pd
import scenarios
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler

AXES = {
    "learning_rate": np.array([1 / 3, 1 / 2, 1, 2, 3]) / 10,
    "max_depth": np.arange(3, 23),
    "num_estimators": np.linspace(50, 400, 20).astype(int),
}
DEFAULTS = {"learning_rate": 0.1, "max_depth": -1, "num_estimators": 100}
METRICS = ["auc", "brier", "logloss"]
CHARACTERISTICS = """num_rows num_features mean_skewness mean_variance num_categorical sum_cardinality_over_categorical
    categorical_ratio numeric_ratio boolean_ratio constant_ratio""".split()
COMPARED = ["mean", "shapiro_w", "qq_r2", "levene_p", "anova_p", "kruskal_h", "kruskal_p", "kendall_w", "median_range"]


def write_study(folder: Path, datasets: int) -> None:
    """Each dataset's loss is a bowl around its own best depth and amount of boosting, with noise."""
    random = np.random.default_rng(0)
    nodes = [node for size in range(4) for node in itertools.combinations(AXES, size)]
    tree = pd.DataFrame(
        {"repeat": 0, "node": "+".join(node) or "defaults"} | DEFAULTS | dict(zip(node, values, strict=True))
        for node in nodes
        for values in itertools.product(*(AXES[name] for name in node))
    )
    depth, boosting = np.log(tree["max_depth"].replace(-1, 5)), np.log(tree["learning_rate"] * tree["num_estimators"])
    names = [f"dataset-{index:03}" for index in range(datasets)]
    folder.mkdir()
    with open(folder / "results.csv", "w") as file:
        for name in names:
            bowl = (depth - random.normal(2, 0.7)) ** 2 + (boosting - random.normal(2.5, 1)) ** 2
            scores = {}
            for metric, rows in itertools.product(METRICS, ["train", "test", "half_a", "half_b"]):
                loss = 0.1 + random.uniform(0.002, 0.02) * bowl + random.normal(0, 0.002, len(tree))
                scores[f"{rows}_{metric}"] = 1 - loss if metric == "auc" else loss
            tree.assign(dataset=name, **scores).to_csv(file, header=file.tell() == 0, index=False)
    characteristics = pd.DataFrame(random.uniform(size=(datasets, 10)), columns=CHARACTERISTICS)
    characteristics.assign(dataset=names).to_csv(folder / "datasets.csv", index=False)


def coppice_seconds(binary: str, folder: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([binary, "analyze", folder], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def with_pandas(folder: Path) -> pd.DataFrame:
    results = pd.read_csv(folder / "results.csv", float_precision="round_trip")
    characteristics = pd.read_csv(folder / "datasets.csv")[CHARACTERISTICS]
    KMeans(6, n_init=200, random_state=0).fit(StandardScaler().fit_transform(characteristics))
    # Coppice's clusters are the ones tested, so that the two sets of numbers can be compared.
    clusters = pd.read_csv(folder / "clusters.csv", index_col="dataset")["cluster"].astype(str)
    found = {}
    for node, metric in itertools.product(set(results["node"]) - {"defaults"}, METRICS):
        everyone = scenarios.deltas(results, node, metric)
        for cluster, deltas in [("all", everyone), *everyone.groupby(clusters)]:
            tests = scenarios.thesis_tests(scenarios.clipped_levels(deltas, 0.05))
            found[cluster, node, metric] = tests | scenarios.permutation_test(deltas)
            scenarios.bootstrap(deltas, 1000)
    return pd.DataFrame(found).T


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("coppice", help="the binary")
    parser.add_argument("--datasets", type=int, default=70)
    args = parser.parse_args()
    warnings.filterwarnings("ignore", message=".*(N > 5000|float_precision).*")
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        write_study(small, args.datasets)
        ours = coppice_seconds(args.coppice, small)
        start = time.process_time()
        expected = with_pandas(small)
        theirs = time.process_time() - start
        actual = pd.read_csv(small / "scenarios.csv", dtype={"cluster": str}).set_index(["cluster", "node", "metric"])
        np.testing.assert_allclose(actual.loc[expected.index, COMPARED], expected[COMPARED], rtol=1e-6, atol=1e-300)
        megabytes = (small / "report.html").stat().st_size / 1e6
        print(f"{args.datasets} datasets, {len(expected)} scenarios, on which both sides agree within 1e-6")
        print(f"Coppice {ours:.2f} s, pandas and SciPy {theirs:.2f} s: {ours / theirs:.3f} of the time (goal: 0.2)")
        print(f"report.html: {megabytes:.1f} MB (goal: 20)", flush=True)
        write_study(large, 10 * args.datasets)
        larger = coppice_seconds(args.coppice, large)
        print(f"ten times the datasets: {larger:.2f} s, {larger / ours:.1f} times as long (goal: 15)")
    return int(ours / theirs > 0.2 or megabytes >= 20 or larger / ours > 15)


if __name__ == "__main__":
    sys.exit(main())
