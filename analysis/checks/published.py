"""Holds `coppice compare` and `coppice analyze` to three published tables.

Usage: published.py COPPICE FOLDER. The folder has garcia-herrera.csv (García and Herrera, 2008), TabArena's
tabarena-results.csv.gz and tabarena-leaderboard.csv, and forest-trials.csv.gz (van Rijn and Hutter, 2018).
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd


def table_from(arguments: list[str], name: str) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as out:
        subprocess.run([sys.argv[1], *arguments, "--out", out], check=True, stdout=subprocess.DEVNULL)
        return pd.read_csv(Path(out) / name)


def check(what: str, found: pd.Series, expected: list[float], tolerance: float) -> None:
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, err_msg=what)
    print(f"{what}: {found.round(3).tolist()[:5]}")


def main() -> None:
    folder = Path(sys.argv[2])
    ranks = table_from(["compare", str(folder / "garcia-herrera.csv"), "--metric=accuracy"], "ranks.csv")
    mean_ranks = ranks.set_index("method").mean_rank[["C4.5", "k-NN(k=1)", "NaiveBayes", "Kernel", "CN2"]]
    check("mean ranks", mean_ranks, [2.100, 3.250, 2.200, 4.333, 3.117], 5e-4)
    check(
        "Friedman's statistic", ranks.loc[0, ["friedman", "friedman_with_ties"]].astype(float), [39.647, 39.913], 5e-4
    )

    ranks = table_from(["compare", str(folder / "tabarena-results.csv.gz"), "--metric=metric_error"], "ranks.csv")
    leaderboard = pd.read_csv(folder / "tabarena-leaderboard.csv")
    improvability = ranks.set_index("method").improvability[leaderboard.method]
    check("improvability", improvability, leaderboard.improvability.tolist(), 1e-12)

    shares = table_from(["analyze", str(folder / "forest-trials.csv.gz")], "importance.csv")
    medians = shares.groupby("parameter").importance.median()[["min_samples_leaf", "max_features", "bootstrap"]]
    check("median importance", medians, [0.38, 0.18, 0.06], 5e-3)


if __name__ == "__main__":
    main()
