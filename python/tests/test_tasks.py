"""Ranking and survival studies, against LightGBM's own evaluation, XGBoost's own fits and scikit-survival."""

import json
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv
from test_learners import cli, part, results_of, run_printed_code, table

EXAMPLES = Path(__file__).parents[2] / "examples" / "tasks"
RANKING = 'target = "relevance"\nquery = "search"\n'
SURVIVAL = 'target = "days"\nevent = "failed"\n'


def study(folder, learner, task, keys, tables, *flags, out="out"):
    frame = pd.read_csv(EXAMPLES / ("searches.csv.gz" if task == "ranking" else "pumps.csv.gz"))[:1200]
    if task == "survival":
        # Months make many tied times.
        frame["days"] //= 30
    frame = frame.assign(w=np.random.default_rng(0).uniform(0.5, 2, len(frame))) if "weight" in keys else frame
    frame.sample(frac=1, random_state=0).to_csv(folder / "rows.csv", index=False)
    top = f'name = "{out}"\nlearner = "{learner}"\ntask = "{task}"\n'
    (folder / "study.toml").write_text(f'{top}[[datasets]]\npath = "rows.csv"\n{keys}{tables}')
    cli(folder, "run", "study.toml", "--out", out, "--slots", "1", "--prepared", *flags)
    assert "gives the same bits for each" in cli(folder, "verify", out, "--sample", "4", *flags)
    return results_of(folder, out)


def sizes(folder, name):
    return pd.read_parquet(folder / f"out/prepared/rows/0/{name}_queries.parquet")["size"].to_numpy(int)


def settings_of(row, space):
    return {name: row[name] for name in row["node"].split("+") if name in space}


def lightgbms_evaluation(y, group, scores, cutoff):
    rows = lightgbm.Dataset(np.zeros((len(y), 1)), y, group=group, init_score=scores)
    booster = lightgbm.Booster(
        {"objective": "lambdarank", "metric": "ndcg,map", "eval_at": cutoff, "verbosity": -1}, rows
    )
    return [value for _, _, value, _ in booster.eval_train()]


@pytest.mark.parametrize(("learner", "cutoff"), [("lightgbm", 10), ("lightgbm", 3), ("xgboost", 10)])
def test_ndcg_and_map_are_lightgbms_own_evaluation_of_the_librarys_own_fit(tmp_path, learner, cutoff):
    # One small tree gives many rows the same score.
    space = (
        {"num_leaves": [3], "num_estimators": [1, 9]}
        if learner == "lightgbm"
        else {"max_depth": [2], "n_estimators": [1, 9]}
    )
    keys = RANKING + ("cutoff = 3\n" if cutoff == 3 else "")
    results, (X, y, _) = study(tmp_path, learner, "ranking", keys, table("space", space)), part(tmp_path, "train")
    for row in results.to_dict("records"):
        settings = {name.replace("num_est", "n_est"): value for name, value in settings_of(row, space).items()}
        ranker = (
            lightgbm.LGBMRanker(verbosity=-1, **settings) if learner == "lightgbm" else xgboost.XGBRanker(**settings)
        )
        ranker.fit(X, y, group=sizes(tmp_path, "train"))
        for rows in ("train", "test"):
            values, labels, _ = part(tmp_path, rows)
            expected = lightgbms_evaluation(labels, sizes(tmp_path, rows), ranker.predict(values), cutoff)
            assert [row[f"{rows}_ndcg"], row[f"{rows}_map"]] == pytest.approx(expected, rel=1e-14)


def harrells_c(y, risk):
    return concordance_index_censored(y > 0, abs(y), risk.astype(float))[0]


def test_concordance_is_scikit_survivals_of_xgboosts_own_fit(tmp_path):
    space = {"max_depth": [1], "n_estimators": [1, 9], "objective": ["survival:aft", "survival:cox"]}
    results, (X, y, _) = (
        study(tmp_path, "xgboost", "survival", SURVIVAL, table("space", space)),
        part(tmp_path, "train"),
    )
    for row in results.to_dict("records"):
        settings = {"objective": "survival:cox", "n_estimators": 100, **settings_of(row, space)}
        rounds, is_aft = settings.pop("n_estimators"), settings["objective"] == "survival:aft"
        bounds = {"label_lower_bound": abs(y), "label_upper_bound": np.where(y > 0, y, np.inf)}
        model = xgboost.train(settings, xgboost.DMatrix(X, **bounds) if is_aft else xgboost.DMatrix(X, y), rounds)
        for rows in ("train", "test"):
            values, labels, _ = part(tmp_path, rows)
            margin = model.predict(xgboost.DMatrix(values), output_margin=True)
            assert row[f"{rows}_concordance"] == pytest.approx(
                harrells_c(labels, -margin if is_aft else margin), rel=1e-14
            )
    assert results.test_concordance.min() > 0.52


def test_a_model_of_scikit_survival_is_a_learner(tmp_path):
    (tmp_path / "mine.py").write_text("from sksurv.linear_model import CoxPHSurvivalAnalysis as make\n")
    results = study(
        tmp_path, "python:mine:make", "survival", SURVIVAL, "[space]\nalpha = [500.0]", "--allow", "python:mine:make"
    )
    (X, y, _), (X_test, y_test, _) = part(tmp_path, "train"), part(tmp_path, "test")
    models = [CoxPHSurvivalAnalysis(alpha=alpha).fit(X, Surv.from_arrays(y > 0, abs(y))) for alpha in (500.0, 0)]
    assert list(results.test_concordance) == pytest.approx(
        [harrells_c(y_test, model.predict(X_test)) for model in models]
    )
    printed, promised = run_printed_code(tmp_path)
    assert printed == pytest.approx(promised, rel=1e-3)


@pytest.mark.parametrize(
    ("learner", "task", "fixed", "metric"),
    [
        ("lightgbm", "ranking", {"early_stopping_round": 3}, "ndcg"),
        ("lightgbm", "ranking", {"num_estimators": 9}, "map"),
        ("xgboost", "ranking", {"early_stopping_rounds": 3}, "ndcg"),
        ("xgboost", "survival", {"n_estimators": 9}, "concordance"),
        ("xgboost", "survival", {"objective": "survival:aft", "early_stopping_rounds": 3}, "concordance"),
    ],
)
def test_the_printed_code_gives_its_score_with_weights(tmp_path, learner, task, fixed, metric):
    tables = table("space", {"max_depth": [2, 3]}) + table("fixed", fixed) + table("analysis", {"metrics": [metric]})
    study(
        tmp_path,
        learner,
        task,
        (RANKING + "cutoff = 4\n" if task == "ranking" else SURVIVAL) + 'weight = "w"\n',
        tables,
    )
    printed, promised = run_printed_code(tmp_path)
    assert printed == pytest.approx(promised, rel=1e-3)


@pytest.mark.parametrize(
    ("task", "keys", "flags"),
    [("ranking", RANKING, ["--query", "search"]), ("survival", SURVIVAL, ["--event", "failed"])],
)
def test_recommend_and_compare_serve_these_tasks_from_a_study(tmp_path, task, keys, flags):
    study(tmp_path, "xgboost", task, keys, table("space", {"max_depth": [1, 2], "n_estimators": [5, 20]}))
    study(tmp_path, "xgboost", task, keys, table("space", {"eta": [0.1, 0.2], "n_estimators": [5, 20]}), out="other")
    cli(tmp_path, "compare", "out", "other", "--out", "comparison")
    assert {"ranking": "NDCG", "survival": "concordance"}[task] in (tmp_path / "comparison/report.html").read_text()

    recommend = ["recommend", "rows.csv", *flags]
    assert f"the built-in advice does not cover {task} tasks" in cli(tmp_path, *recommend, status=2)
    assert f"--fit makes no {task} models" in cli(tmp_path, *recommend, "--from", "out", "--fit", status=2)
    said = cli(tmp_path, *recommend, "--from", "out", "--json")
    params = json.loads(said[said.index("{\n") :])["params"]
    assert (
        params["objective"] == {"ranking": "rank:ndcg", "survival": "survival:cox"}[task] and "n_estimators" in params
    )


def test_a_learner_without_the_task_is_refused_with_the_one_to_use(tmp_path):
    pumps, searches = str(EXAMPLES / "pumps.csv.gz"), str(EXAMPLES / "searches.csv.gz")
    assert 'set `learner` to "xgboost"' in cli(tmp_path, "run", pumps, "--event", "failed", status=2)
    assert '"lightgbm" or "xgboost"' in cli(tmp_path, "run", searches, "--query=search", "--learner=catboost", status=2)
