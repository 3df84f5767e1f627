"""Compares sampled main effects with the exact ones, on real data: python benchmarks/sample.py COPPICE

It trains one whole grid of nine two-level parameters, and then several samples of it on the same rows.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

EXAMPLES = Path(__file__).resolve().parent.parent / "examples" / "data"
DATASETS = ["car", "cmc", "credit-g", "yeast"]
SPACE = """learning_rate = [0.03, 0.15]
num_leaves = [6, 31]
max_depth = [3, 8]
min_data_in_leaf = [5, 40]
bagging_fraction = [0.6, 1.0]
feature_fraction = [0.5, 1.0]
lambda_l1 = [0, 2]
lambda_l2 = [0, 10]
extra_trees = [false, true]
[fixed]
bagging_freq = 1
"""
WHOLE_GRID, SAMPLE, DRAWS = 512, 64, 10


def main_effects(binary: str, folder: Path, runs: int, draw: int) -> pd.DataFrame:
    """The study's seed draws the sample. It would also draw the split, were that not given by a column."""
    datasets = "".join(
        f'[[datasets]]\npath = "{name}.csv"\ntarget = "class"\nsplit_column = "side"\n' for name in DATASETS
    )
    name = f"{runs}-{draw}"
    (folder / "study.toml").write_text(f'name = "{name}"\nseed = {draw}\n{datasets}[space]\nsample = {runs}\n{SPACE}')
    command = [binary, "run", "study.toml", "--out", name, "--database-url", "sqlite:all.db"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    shares = pd.read_csv(folder / name / "importance.csv").set_index(["dataset", "metric", "parameters"])
    return shares[~shares.index.get_level_values("parameters").str.contains("+", regex=False)]


def main() -> None:
    binary = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in DATASETS:
            rows = pd.read_csv(EXAMPLES / f"{name}.csv.gz").sample(frac=1, random_state=1)
            sides = ["test" if row % 10 < 3 else "train" for row in range(len(rows))]
            rows.assign(side=sides).to_csv(folder / f"{name}.csv", index=False)
        exact = main_effects(binary, folder, WHOLE_GRID, 0)["value"].rename("exact")
        drawn = pd.concat(main_effects(binary, folder, SAMPLE, draw).join(exact) for draw in range(DRAWS))
    errors = (drawn["value"] - drawn["exact"]).abs()
    held = drawn["exact"].between(drawn["interval_low"], drawn["interval_high"])
    print(
        f"{len(drawn)} main effects from {SAMPLE} of {WHOLE_GRID} runs: the mean error is {errors.mean():.4f} and the "
        f"largest {errors.max():.3f}; {held.mean():.1%} of the intervals hold the exact value"
    )


if __name__ == "__main__":
    main()
