"""Every block of code in the report runs as pasted, and prints the score that stands in it."""

import base64
import gzip
import html
import re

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
WEIGHTED = 'weight = "w"\n'
SMALL = "[space]\nmax_depth = [2, 7]\n"
STUDIES = {
    "one dataset": ("binary", 1, SPACE + NAMED),
    "a weighted tree": ("binary", 3, WEIGHTED + SPACE + NAMED),
    "a weighted sample that stops early": ("regression", 3, WEIGHTED + SAMPLE),
    "multiclass folds": ("multiclass", 2, WEIGHTED + SMALL + "[split]\nfolds = 2"),
    "seeds": ("binary", 2, SMALL + "feature_fraction = [0.5]\nseed = [1, 2]\n"),
    "accuracy": ("multiclass", 1, SMALL + "[analysis]\nmetrics = ['accuracy']"),
    "average precision": ("binary", 1, SMALL + "[analysis]\nmetrics = ['average_precision']"),
} | {
    objective: ("regression", 1, f"{WEIGHTED}{SMALL}[fixed]\nobjective = '{objective}'")
    for objective in ("quantile", "poisson", "gamma", "tweedie", "mape", "huber", "fair")
}


@pytest.mark.parametrize(("task", "datasets", "tables"), STUDIES.values(), ids=STUDIES)
def test_printed_code_gets_its_printed_score(tmp_path, monkeypatch, capsys, task, datasets, tables):
    for index in range(datasets):
        frame = make_frame(index, 600 + 900 * index)
        frame["kind"] = np.array(list("pqrst"))[(frame.b * 7).astype(int) % 5]
        frame["w"] = 1 + np.random.default_rng(index).random(len(frame))
        signal = frame.a + frame.b * frame.c + frame.y + (frame.kind == "r")
        frame["y"] = {"binary": frame.y, "regression": np.exp(signal / 4), "multiclass": signal.clip(0, 2).round()}[
            task
        ]
        frame.to_csv(tmp_path / f"d{index}.csv", index=False)
    opening = f'name = "s"\ntask = "{task}"\nnative_categorical = true\n[[datasets]]\npath = "*.csv"\ntarget = "y"\n'
    (tmp_path / "study.toml").write_text(opening + tables)
    out = tmp_path / "out"
    assert len(call(["run", str(tmp_path / "study.toml"), f"--out={out}"], quiet=True).splitlines()) <= 28

    report = (out / "report.html").read_text()
    packed = re.findall(r'<script type="text/plain" id="page:.*?">(.*?)</script>', report)
    pages = report + "".join(gzip.decompress(base64.b64decode(page.replace("-", "N"))).decode() for page in packed)
    blocks = sorted({html.unescape(block) for block in re.findall(r"<pre.*?>(.*?)</pre>", pages, re.S)})
    assert blocks
    monkeypatch.chdir(out)
    call(re.search(r"^#\s+coppice (.*)$", blocks[0], re.M).group(1).split(), quiet=True)
    for block in blocks:
        exec(block, {})
        printed = block.rpartition("# ")[2]
        last_digit = 10 ** -len(printed.partition(".")[2])
        assert float(capsys.readouterr().out.splitlines()[-1]) == pytest.approx(
            float(printed), abs=0.51 * last_digit
        ), block
    advice = "".join(blocks) + "".join(pd.read_csv(out / "portfolios.csv").params)
    assert "categorical_feature" not in advice
