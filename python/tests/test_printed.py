"""Every configuration that the report and the terminal print gets its printed score from plain LightGBM."""

import base64
import gzip
import html
import re
import textwrap

import lightgbm
import numpy as np
import pandas as pd
import pytest
from conftest import make_frame

from coppice._command import call

SPACE = """
[space]
max_depth = [2, 7]
learning_rate = "thesis"
num_estimators = [30, 150]
[fixed]
min_data_in_leaf = 5
"""
SAMPLE = """
[space]
sample = 16
num_leaves = [4, 40]
learning_rate = [0.05, 0.3]
bagging_fraction = [0.6, 1.0]
feature_fraction = [0.5, 1.0]
lambda_l2 = [0, 5]
[fixed]
bagging_freq = 1
early_stopping_round = 5
"""
NAMED = '[[configurations]]\nname = "ours"\nmax_depth = 9\neta = 0.03\n'
STUDIES = {
    "one dataset": ("binary", 1, SPACE + NAMED, "auc"),
    "a tree": ("binary", 3, SPACE + NAMED, "auc"),
    "a sample that stops early": ("regression", 3, SAMPLE, "rmse"),
    "multiclass": ("multiclass", 2, SPACE + "[analysis]\nmetrics = ['logloss']", "logloss"),
}
SCORE = re.compile(r"a test [A-Za-z² ]+ of (-?\d+\.\d+)")
BLOCK = re.compile(
    r'<div class="configuration" data-dataset="(.*?)" data-scored="(.*?)">(.*?</div>(?:<p.*?</p>)?)', re.S
)


def score(metric, y, predicted):
    if metric == "auc":
        positives = y.sum()
        ranks = pd.Series(predicted).rank().to_numpy()
        return (ranks[y == 1].sum() - positives * (positives + 1) / 2) / (positives * (len(y) - positives))
    if metric == "logloss":
        by_class = predicted if predicted.ndim == 2 else np.column_stack([1 - predicted, predicted])
        return -np.log(by_class[np.arange(len(y)), y.astype(int)]).mean()
    errors = predicted - y
    squared = (errors**2).mean()
    return {"brier": squared, "rmse": squared**0.5, "mae": np.abs(errors).mean(), "r2": 1 - squared / y.var()}[metric]


def assert_reproduces(out, dataset, metric, code, words):
    rows = {path.stem: pd.read_parquet(path) for path in (out / "prepared" / dataset / "0").glob("*.parquet")}
    names = {"lightgbm": lightgbm}
    for part, suffix in [("train", ""), ("valid", "_valid"), ("test", "_test")]:
        if part in rows:
            names["X" + suffix], names["y" + suffix] = rows[part].drop(columns="y"), rows[part]["y"].to_numpy()
    exec(code, names)
    printed = SCORE.search(words).group(1)
    actual = score(metric, names["y_test"], names["model"].predict(names["X_test"]))
    assert f"{actual:.{len(printed.partition('.')[2])}f}" == printed, code


@pytest.mark.parametrize(("task", "datasets", "tables", "first_metric"), STUDIES.values(), ids=STUDIES)
def test_printed_configurations_get_their_printed_scores(tmp_path, task, datasets, tables, first_metric):
    for index in range(datasets):
        frame = make_frame(index, 600 + 900 * index)
        frame["kind"] = np.array(list("pqrst"))[(frame.b * 7).astype(int) % 5]
        signal = frame.a + frame.b * frame.c + frame.y + (frame.kind == "r")
        frame["y"] = {"binary": frame.y, "regression": signal, "multiclass": signal.clip(0, 2).round()}[task]
        frame.to_csv(tmp_path / f"d{index}.csv", index=False)
    opening = f'name = "s"\ntask = "{task}"\nnative_categorical = true\n[[datasets]]\npath = "*.csv"\ntarget = "y"\n'
    (tmp_path / "study.toml").write_text(opening + tables)
    out = tmp_path / "out"
    terminal = call(["run", str(tmp_path / "study.toml"), f"--out={out}", "--prepared"], quiet=True)

    assert len(terminal.splitlines()) <= 28
    code = textwrap.dedent(re.search(r"^  params = .*?lightgbm\.train.*?$", terminal, re.S | re.M).group())
    words = " ".join(terminal.split())
    assert_reproduces(out, re.search(r"On (d\d)", words).group(1), first_metric, code, words)

    report = (out / "report.html").read_text()
    packed = re.findall(r'<script type="text/plain" id="page:.*?">(.*?)</script>', report)
    pages = report + "".join(gzip.decompress(base64.b64decode(page.replace("-", "N"))).decode() for page in packed)
    blocks = BLOCK.findall(pages)
    assert len(blocks) == pages.count("&quot;objective&quot;") >= 3
    for dataset, metric, block in set(blocks):
        code = html.unescape(re.search(r"<pre.*?>(.*?)</pre>", block, re.S).group(1))
        assert_reproduces(out, dataset, metric, code, block)
