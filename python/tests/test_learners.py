"""Other learners, against each library's own fit of one configuration alone."""

import html
import json
import os
import re
import signal
import subprocess
import sys
import time

import catboost
import numpy as np
import pandas as pd
import psutil
import pytest
import xgboost
from conftest import make_frame
from sklearn import ensemble, linear_model, metrics

from coppice._command import binary

ENVIRONMENT = {**os.environ, "COPPICE_PYTHON": sys.executable}

OWN_CODE = """
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

def make(C=1.0):
    return LogisticRegression(C=C)

def f1(y, predicted):
    from cut import CUT
    return f1_score(y, predicted > CUT)
"""


def start(folder, *arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen([binary(), *arguments], cwd=folder, env=ENVIRONMENT, **pipes)


def cli(folder, *arguments, status=0):
    process = start(folder, *arguments)
    said = process.communicate(timeout=600)[0]
    assert process.returncode == status, said
    return said


def write_study(folder, learner, tables, task="binary", keys="", top=""):
    frame = make_frame(1, 300)
    noisy = frame.a + frame.b * frame.c + np.random.default_rng(0).normal(size=len(frame))
    frame["y"] = {"binary": frame.y, "multiclass": np.digitize(noisy, [-0.6, 0.6]), "regression": noisy}[task]
    frame["kind"] = np.where(frame.b > 0.3, "high", np.where(frame.c > 0, "up", "down"))
    frame["w"] = np.random.default_rng(1).uniform(0.5, 2, len(frame))
    frame.to_csv(folder / "rows.csv", index=False)
    weight = "" if "weight" in keys else 'drop = ["w"]'
    (folder / "study.toml").write_text(
        f'name = "s"\nlearner = "{learner}"\ntask = "{task}"\n{top}\n'
        f'[[datasets]]\npath = "rows.csv"\ntarget = "y"\n{weight}\n{keys}\n{tables}'
    )


def results_of(folder, out="out"):
    return pd.read_csv(folder / out / "results.csv", keep_default_na=False)


def part(folder, name):
    split = folder / "out/prepared/rows/0"
    rows, weights = pd.read_parquet(split / f"{name}.parquet").to_numpy(), split / f"{name}_weights.parquet"
    return rows[:, :-1], rows[:, -1], pd.read_parquet(weights).weight.to_numpy() if weights.exists() else None


def estimator(learner, task, settings):
    kind = "Regressor" if task == "regression" else "Classifier"
    if learner == "xgboost":
        return getattr(xgboost, f"XGB{kind}")(n_jobs=1, **settings)
    if learner == "catboost":
        quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
        return getattr(catboost, f"CatBoost{kind}")(**{"learning_rate": 0.03, **quiet, **settings})
    return getattr(ensemble, learner.title().replace("_", "") + kind)(random_state=0, **settings)


def loss(task, model, X, y, weights):
    if task == "regression":
        return metrics.root_mean_squared_error(y, model.predict(X).astype(float), sample_weight=weights)
    # Under dart, XGBoost's two ways to predict round differently. Coppice uses that of `xgboost.train`.
    is_xgboost = isinstance(model, xgboost.XGBModel) and task == "multiclass"
    chances = (model.get_booster().predict(xgboost.DMatrix(X)) if is_xgboost else model.predict_proba(X)).astype(float)
    if task == "binary":
        return np.average((chances[:, 1] - y) ** 2, weights=weights)
    return np.average(-np.log(np.maximum(chances[np.arange(len(y)), y.astype(int)], 1e-15)), weights=weights)


def table(name, settings):
    return f"[{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())


def typed(cell):
    return {"None": None, "auto": None}.get(cell, cell) if not str(cell)[0].isdigit() else json.loads(str(cell))


def run_printed_code(folder):
    """The score that the answer's code prints, and the one that its comment promises."""
    page = (folder / "out/report.html").read_text()
    code = re.search(r"(?s)(# Run this in the output folder.*?)</", page)[1]
    code = html.unescape(code)
    environment = {**os.environ, "PYTHONPATH": str(folder)}
    done = subprocess.run([sys.executable, "-c", code], cwd=folder / "out", env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return float(done.stdout.split()[-1]), float(code.rsplit("# ", 1)[1])


@pytest.mark.parametrize(
    ("learner", "task", "space", "fixed"),
    [
        ("xgboost", "binary", {"eta": [0.1, 0.3], "n_estimators": [3, 20]}, {"subsample": 0.7}),
        ("xgboost", "multiclass", {"booster": ["dart", "gbtree"], "n_estimators": [3, 9]}, {"rate_drop": 0.3}),
        ("xgboost", "regression", {"max_depth": [2, 6], "n_estimators": [2, 60]}, {"early_stopping_rounds": 3}),
        ("catboost", "binary", {"l2_leaf_reg": [9.0], "iterations": [20, 199, 200, 210]}, {"depth": 2}),
        ("catboost", "multiclass", {"depth": [2], "iterations": [5, 90]}, {"eta": 0.8, "early_stopping_rounds": 3}),
        ("catboost", "regression", {"iterations": [5, 30]}, {"depth": 2, "model_shrink_rate": 0.1}),
        ("hist_gradient_boosting", "binary", {"max_depth": [2, "None"], "max_iter": [3, 15]}, {"max_features": 0.5}),
        ("hist_gradient_boosting", "regression", {"max_iter": [3, 90]}, {"n_iter_no_change": 2}),
        ("random_forest", "multiclass", {"max_features": [0.5, "sqrt"], "n_estimators": [3, 12]}, {}),
        ("extra_trees", "regression", {"min_samples_leaf": [1, 5], "n_estimators": [3, 12]}, {}),
    ],
)
def test_every_result_is_the_librarys_own_fit_of_that_configuration_alone(tmp_path, learner, task, space, fixed):
    write_study(tmp_path, learner, table("space", space) + table("fixed", fixed), task, 'weight = "w"')
    cli(tmp_path, "run", "study.toml", "--out", "out", "--slots", "1", "--prepared")
    results, (X, y, weights) = results_of(tmp_path), part(tmp_path, "train")
    assert list(results.columns[3 : 3 + len(space)]) == sorted(space)
    assert len(results) == np.prod([len(values) + 1 for values in space.values()])
    stops = {"early_stopping_rounds", "n_iter_no_change"} & set(fixed)
    more = {}
    if stops:
        X_valid, y_valid, weights_valid = part(tmp_path, "valid")
        more = {
            "xgboost": {"eval_set": [(X_valid, y_valid)], "sample_weight_eval_set": [weights_valid], "verbose": False},
            "catboost": {"eval_set": catboost.Pool(X_valid, y_valid, weight=weights_valid)},
            "hist_gradient_boosting": {"X_val": X_valid, "y_val": y_valid, "sample_weight_val": weights_valid},
        }[learner]
        assert results.trees_used.max() < max(list(space.values())[-1])
    all_leaves = pd.read_csv(tmp_path / "out/costs.csv").leaves
    for row, leaves in zip(results.to_dict("records"), all_leaves, strict=True):
        # Parameters outside the node are left to the library, which also checks the defaults that Coppice shows.
        settings = {**fixed, **{name: typed(row[name]) for name in row["node"].split("+") if name in space}}
        settings = {{"eta": "learning_rate"}.get(name, name): value for name, value in settings.items()}
        settings.update({"early_stopping": True} if "n_iter_no_change" in fixed else {})
        model = estimator(learner, task, settings).fit(X, y, sample_weight=weights, **more)
        if learner == "xgboost" and not stops:
            assert leaves == "".join(model.get_booster().get_dump()).count("leaf=")
        metric = {"binary": "brier", "multiclass": "logloss", "regression": "rmse"}[task]
        for rows in ("train", "test"):
            assert row[f"{rows}_{metric}"] == pytest.approx(loss(task, model, *part(tmp_path, rows)), rel=1e-12), row
    printed, promised = run_printed_code(tmp_path)
    assert printed == pytest.approx(promised, rel=1e-3)
    assert " to sqrt" not in (tmp_path / "out/answer.txt").read_text()
    assert "lightgbm" not in (tmp_path / "out/report.html").read_text().lower()


@pytest.mark.parametrize("learner", ["xgboost", "catboost", "hist_gradient_boosting"])
def test_native_categories_are_verified_and_the_printed_code_gives_their_score(tmp_path, learner):
    trees = {"xgboost": "n_estimators", "catboost": "iterations", "hist_gradient_boosting": "max_iter"}[learner]
    tables = table("space", {"learning_rate": [0.05, 0.5]}) + table("fixed", {trees: 12})
    write_study(tmp_path, learner, tables, top="native_categorical = true")
    cli(tmp_path, "run", "study.toml", "--out", "out", "--slots", "1", "--prepared")
    assert "gives the same bits for each" in cli(tmp_path, "verify", "out")
    printed, promised = run_printed_code(tmp_path)
    assert printed == pytest.approx(promised, rel=1e-3)


@pytest.mark.parametrize(
    ("learner", "tables", "words"),
    [
        ("xgbost", "", "did you mean `xgboost`"),
        ("xgboost", "[space]\nnum_leaves = [4]", "is not an XGBoost parameter"),
        ("xgboost", '[fixed]\nmodel_in = "/tmp/x"', "would make workers use a file"),
        ("xgboost", "[fixed]\neta = 0.1\nlearning_rate = 0.2", "is set twice"),
        ("xgboost", "[fixed]\nmonotone_constraints = [1]", "has 1 value for"),
        ("catboost", '[fixed]\ntrain_dir = "/tmp/x"', "would make workers use a file"),
        ("catboost", '[space]\nmax_depth = "thesis"', "beyond this learner's"),
        ("catboost", "[space]\nbagging_temperature = [0, 2]", 'needs bootstrap_type = "Bayesian"'),
        ("random_forest", '[space]\nmax_depth = ["deep"]', 'or "None"'),
        ("python:os", "", "does not name a Python function"),
        ("python:nowhere:make", "[space]\nC = [1]", "there is no module nowhere"),
    ],
)
def test_a_mistake_is_refused_before_any_work(tmp_path, learner, tables, words):
    write_study(tmp_path, learner, tables)
    assert words in cli(tmp_path, "run", "study.toml", "--out", "out", status=2)
    assert not (tmp_path / "out").exists()


def test_own_code_runs_only_when_allowed_and_an_edit_gets_fresh_scores(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_CODE + "open('was-imported', 'w').close()\n")
    (tmp_path / "cut.py").write_text("CUT = 0.5\n")
    own_metric = '[[metrics]]\nfunction = "python:mine:f1"\nhigher_is_better = true\n'
    write_study(tmp_path, "python:mine:make", own_metric + "[space]\nC = [0.01, 10]")
    run = ["run", "study.toml", "--out", "out", "--slots", "1", "--prepared", "--allow", "python:mine:make"]
    assert "add --allow python:mine:f1" in cli(tmp_path, *run, status=2)
    assert not (tmp_path / "was-imported").exists()
    for cut in (0.5, 0.35):
        (tmp_path / "cut.py").write_text(f"CUT = {cut}\n")
        assert "f1" in cli(tmp_path, *run, "--allow", "python:mine:f1")
        (X, y, _), (X_test, y_test, _) = part(tmp_path, "train"), part(tmp_path, "test")
        models = [linear_model.LogisticRegression(C=C).fit(X, y) for C in (0.01, 10, 1)]
        expected = [metrics.f1_score(y_test, model.predict_proba(X_test)[:, 1] > cut) for model in models]
        assert list(results_of(tmp_path).test_f1) == pytest.approx(expected, rel=1e-12)
    printed, promised = run_printed_code(tmp_path)
    assert printed == pytest.approx(promised, rel=1e-3)


def test_an_own_metric_scores_lightgbms_models_too(tmp_path):
    (tmp_path / "mine.py").write_text("def squared(y, predicted):\n    return ((y - predicted) ** 2).mean()\n")
    own_metric = '[[metrics]]\nfunction = "python:mine:squared"\nhigher_is_better = false\n'
    write_study(tmp_path, "lightgbm", own_metric + '[space]\nboosting = ["dart", "gbdt"]\nnum_estimators = [5, 9]')
    allow = ["--allow", "python:mine:squared"]
    cli(tmp_path, "run", "study.toml", "--out", "out", "--slots", "1", *allow)
    results = results_of(tmp_path)
    for rows in ("train", "test", "half_a", "half_b"):
        assert list(results[f"{rows}_squared"]) == pytest.approx(list(results[f"{rows}_brier"]), rel=1e-12)
    assert "gives the same bits for each" in cli(tmp_path, "verify", "out", *allow)


def eventually(look):
    deadline = time.monotonic() + 300
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def fitting_python(process):
    """The child that has loaded XGBoost."""
    for child in psutil.Process(process.pid).children(recursive=True):
        try:
            if any("libxgboost" in part.path for part in child.memory_maps()):
                return child
        except psutil.Error:
            continue
    return None


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_lab_sends_jobs_only_to_the_right_version_and_kills_change_no_result(tmp_path, monkeypatch):
    for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME", "HOME"):
        monkeypatch.setitem(ENVIRONMENT, name, str(tmp_path))
    tables = table("space", {"max_depth": [2, 4, 8], "n_estimators": [100, 900]}) + "[fixed]\nsubsample = 0.8"
    write_study(tmp_path, "xgboost", tables)
    cli(tmp_path, "run", "study.toml", "--out", "out", "--slots", "1")
    server = start(tmp_path, "serve", "--listen", "127.0.0.1:0")
    try:
        line = next(line for line in server.stdout if "http://127.0.0.1:" in line)
        address = "127.0.0.1:" + line.split("http://127.0.0.1:")[1].split()[0].split("/")[0].rstrip(".,;")
        monkeypatch.setitem(ENVIRONMENT, "COPPICE_COORDINATOR", address)
        (tmp_path / "old.toml").write_text('learner_version = "1.0.0"\n' + (tmp_path / "study.toml").read_text())
        cli(tmp_path, "submit", "old.toml", "--name", "old")
        cli(tmp_path, "submit", "study.toml")
        worker = ["worker", "--name", "w", "--slots", "1", "--exit-when-idle"]
        first = start(tmp_path, *worker)
        killed = eventually(lambda: fitting_python(first))
        killed.kill()
        orphan = eventually(lambda: (python := fitting_python(first)) != killed and python)
        first.send_signal(signal.SIGKILL)
        assert "was killed" in first.communicate()[0]
        eventually(lambda: is_gone(orphan))
        cli(tmp_path, *worker)
        cli(tmp_path, "export", "s", "--out", "lab")
        assert (tmp_path / "lab/results.csv").read_bytes() == (tmp_path / "out/results.csv").read_bytes()
        old = next(
            study for study in json.loads(cli(tmp_path, "status", "--json"))["studies"] if study["name"] == "old"
        )
        assert old["results_done"] == 0 and "pip install xgboost==1.0.0" in old["stalled"]
    finally:
        server.kill()
        server.communicate()
