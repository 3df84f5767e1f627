"""On real data, no configuration with the values to use loses to the defaults. Only `results.csv` is taken as proof."""

import math
import re
from pathlib import Path

import pandas as pd
import pytest

from coppice._command import call

EXAMPLES = Path(__file__).parents[2] / "examples"
# Four small datasets and a quarter of the sample keep the widest example to under a minute.
SMALL = "".join(
    f'[[datasets]]\npath = "data/{name}.csv.gz"\ntarget = "class"\n'
    for name in ("cmc", "credit-g", "website-phishing", "yeast")
)


def ordered(parameter, values):
    return values.replace(-1, math.inf) if parameter == "max_depth" else values


def check_boxes(out):
    results = pd.read_csv(out / "results.csv", float_precision="round_trip")
    ranges = pd.read_csv(out / "ranges.csv", dtype={"cluster": str}, float_precision="round_trip")
    for metric, box in ranges[ranges.cluster == "all"].groupby("metric"):
        names = list(box.parameter)
        scores = results.pivot_table(f"test_{metric}", ["node", *names], "dataset")
        defaults = scores.loc["defaults"].iloc[0]
        gains = scores - defaults if metric in ("auc", "accuracy", "r2") else defaults - scores
        gains = (gains / defaults if metric in ("rmse", "mae") else gains).mean(axis=1).rename("gain").reset_index()
        share_of_grid = 1.0
        for row in box.itertuples():
            low, high = ordered(row.parameter, pd.Series([row.use_low, row.use_high]))
            gains = gains[ordered(row.parameter, gains[row.parameter]).between(low, high)]
            studied = results[results.node == row.parameter][row.parameter].drop_duplicates()
            share_of_grid *= max(ordered(row.parameter, studied).between(low, high).mean(), 1 / len(studied))
        assert len(gains) > 0, metric
        assert gains.gain.min() >= -1e-12, gains
        assert share_of_grid <= 1 / 3, metric


@pytest.mark.parametrize("example", ["demo", "wide", "regression", "multiclass"])
def test_the_values_to_use_are_safe_as_a_whole(tmp_path, example):
    study = (EXAMPLES / f"{example}.toml").read_text()
    if example == "wide":
        study = re.sub(r"\[\[datasets]].*?\n\n", SMALL, study, flags=re.S).replace("sample = 256", "sample = 64")
    (tmp_path / "data").symlink_to(EXAMPLES / "data")
    (tmp_path / "study.toml").write_text(study)
    call(["run", str(tmp_path / "study.toml"), f"--out={tmp_path / 'out'}"], quiet=True)
    check_boxes(tmp_path / "out")
