"""Each objective's loss against scikit-learn's, for a model that LightGBM's own package trains on the same rows."""

import json
import subprocess
from functools import partial

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import coppice

CASES = {
    "pinball": ({"objective": "quantile", "alpha": 0.8}, partial(metrics.mean_pinball_loss, alpha=0.8)),
    "poisson_deviance": ({"objective": "poisson"}, metrics.mean_poisson_deviance),
    "gamma_deviance": ({"objective": "gamma"}, metrics.mean_gamma_deviance),
    "tweedie_deviance": (
        {"objective": "tweedie", "tweedie_variance_power": 1.3},
        partial(metrics.mean_tweedie_deviance, power=1.3),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_objectives_loss_leads_and_equals_scikit_learns(name, tmp_path):
    fixed, reference = CASES[name]
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=500), "years": random.uniform(0.1, 2, size=500)})
    frame["claims"] = random.poisson(frame.years * np.exp(frame.x)) + (name == "gamma_deviance")
    dataset = coppice.Dataset(frame, target="claims", exposure="years")
    study = coppice.run(dataset, out=tmp_path, task="regression", space={"max_depth": [2]}, fixed=fixed, quiet=True)
    subprocess.run(
        [coppice.binary(), "run", tmp_path / "inputs/study.toml", "--out", tmp_path, "--prepared"], check=True
    )
    subprocess.run([coppice.binary(), "verify", tmp_path], check=True)
    assert study.best.metric[0] == name

    split = tmp_path / "prepared/data/0"
    train, test = (pd.read_parquet(split / f"{part}.parquet") for part in ("train", "test"))
    train_years, test_years = (pd.read_parquet(split / f"{part}_weights.parquet").weight for part in ("train", "test"))
    assert list(test.columns) == ["x", "claims"]
    # Weights are rescaled, so it is the overall rate that must be the table's.
    rate = (train.claims @ train_years + test.claims @ test_years) / (train_years.sum() + test_years.sum())
    assert rate == pytest.approx(frame.claims.sum() / frame.years.sum())
    rows = lightgbm.Dataset(train[["x"]], train.claims, weight=train_years)
    model = lightgbm.train(json.loads((split / "params.json").read_text()), rows)
    expected = reference(test.claims, model.predict(test[["x"]]), sample_weight=test_years)
    assert study.results.set_index("node").loc["defaults", f"test_{name}"] == pytest.approx(expected, rel=1e-12)
