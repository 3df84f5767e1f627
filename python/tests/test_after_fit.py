"""What a fitted model offers beside predictions: its page, thresholds, contributions, features, and estimators."""

import json
import multiprocessing
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import psutil
import pyarrow as pa
import pytest
from conftest import make_frame
from sklearn import metrics
from sklearn.utils.estimator_checks import parametrize_with_checks

import coppice
from coppice._command import call


def claims(seed, rows=4000):
    """About 7% are "yes", and hardly any row makes that the likelier class."""
    random = np.random.default_rng(seed)
    age, town = random.uniform(18, 80, rows), random.integers(0, 30, rows)
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 1500, rows), unit="D")
    risk = -3.1 + 1.4 * (age < 30) + 0.9 * (town < 8)
    claimed = np.where(random.random(rows) < 1 / (1 + np.exp(-risk)), "yes", "no")
    columns = {"age": age.round(1), "home <town>": [f"t{code}" for code in town], "noise": random.random(rows)}
    return pd.DataFrame({**columns, "sold": day, "claimed": claimed})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("claims"), claims(1)
    rows.loc[[0, 5], "claimed"] = None
    with pytest.warns(coppice.CoppiceWarning, match=r'the likeliest class is "no" for .* --threshold 0\.\d+'):
        coppice.fit(rows, target="claimed", out=folder, quiet=True)
    return folder


def test_the_folder_keeps_out_of_fold_predictions_that_give_its_scores(folder):
    scores, held_out = json.loads((folder / "scores.json").read_text()), pd.read_csv(folder / "out-of-fold.csv")
    assert list(held_out.row) == [row for row in range(1, 4001) if row not in (1, 6)]
    assert list(held_out.target) == list(claims(1).claimed[held_out.row - 1])
    by_fold = [metrics.roc_auc_score(rows.target == "yes", rows.p_yes) for _, rows in held_out.groupby("fold")]
    assert dict(scores["on_folds"])["auc"] == pytest.approx(np.mean(by_fold), rel=1e-12)
    assert [name for name, _ in scores["importance"][:2]] == ["age", "home <town>"]
    for _, cut in scores["thresholds"]:
        found = metrics.precision_recall_fscore_support(
            held_out.target == "yes", held_out.p_yes >= cut["threshold"], average="binary"
        )
        assert [cut["precision"], cut["recall"], cut["f1"]] == pytest.approx(found[:3])
    assert sum(band["rows"] for band in scores["calibration"]) == 3998
    page = (folder / "model.html").read_text()
    assert "home &lt;town&gt;" in page and "<town>" not in page


def test_a_threshold_meets_its_goal_on_new_rows(folder):
    new, usual = claims(2, 20_000), coppice.Model.load(folder)
    model = coppice.fit(claims(1), target="claimed", threshold="recall=0.7", quiet=True)
    assert metrics.recall_score(new.claimed == "yes", model.predict(new) == "yes") == pytest.approx(0.7, abs=0.07)
    assert (usual.predict(new) == "yes").mean() < 0.02
    assert list(usual.predict(new, threshold=0.1) == "yes") == list(usual.predict_proba(new)[:, 1] >= 0.1)
    with pytest.warns(coppice.CoppiceWarning, match="no threshold reaches precision=0.99"):
        coppice.fit(claims(1), target="claimed", threshold="precision=0.99", quiet=True)
    with pytest.raises(coppice.InputError, match="for a binary task"):
        coppice.fit(claims(1), target="age", threshold="f1", quiet=True)


def test_plain_lightgbm_gives_the_same_predictions_and_shap_values_from_the_features(folder):
    model, new = coppice.Model.load(folder), claims(2, 200)
    matrix, explained = model.transform(new), model.explain(new)
    assert list(matrix.columns) == model.booster.feature_name() and matrix.columns[1] == "home_<town>"
    assert (model.booster.predict(matrix) == model.predict_proba(new)[:, 1]).all()
    shap = pd.DataFrame(model.booster.predict(matrix, pred_contrib=True), columns=[*matrix.columns, "base"])
    assert list(explained.columns) == ["base", *(f"contribution_{name}" for name in new.columns[:-1])]
    for name, word in [("base", "base"), ("contribution_age", "age"), ("contribution_home <town>", "town")]:
        assert list(explained[name]) == pytest.approx(list(shap.filter(like=word).sum(axis=1)), abs=1e-10)
    assert list(explained.sum(axis=1)) == pytest.approx(list(model.booster.predict(matrix, raw_score=True)))
    assert len(model.booster.dump_model()["tree_info"]) == model.booster.num_trees()


def test_contributions_are_to_the_likeliest_of_many_classes():
    frame = make_frame(1).assign(y=lambda rows: np.digitize(rows.a + rows.b * rows.c, [-0.5, 0.5]))
    model = coppice.fit(frame, target="y", task="multiclass", quiet=True)
    shap = model.booster.predict(model.transform(frame), pred_contrib=True).reshape(len(frame), 3, 4)
    expected = shap[np.arange(len(frame)), model.predict(frame)]
    assert model.explain(frame).to_numpy() == pytest.approx(np.roll(expected, 1, axis=1), abs=1e-10)


def test_a_long_file_in_batches_gives_what_its_rows_give_at_once(folder, tmp_path):
    # 60 columns make a batch of about 17,000 rows.
    new = claims(3, 40_000).assign(**{f"other{index}": index for index in range(55)})
    new.loc[[7, 39_000], "home <town>"] = "nowhere"
    with pytest.warns(coppice.CoppiceWarning):
        expected = coppice.Model.load(folder).predict_proba(new)[:, 1]
    new.to_csv(tmp_path / "new.csv", index=False)
    new.to_parquet(tmp_path / "new.parquet")
    new.astype({"age": str}).to_parquet(tmp_path / "text.parquet")
    for name in ("new.csv", "new.parquet", "text.parquet"):
        out = tmp_path / f"of-{name}"
        said = json.loads(call(["predict", str(folder), str(tmp_path / name), f"--out={out}", "--json"], quiet=True))
        found = pd.read_csv(out, float_precision="round_trip") if name == "new.csv" else pd.read_parquet(out)
        assert (found.p_yes == expected).all()
        assert any("2 of 40000 rows had a category" in warning.replace(",", "") for warning in said["warnings"])
        assert any("give a --threshold" in notice for notice in said["notices"])
    before = (tmp_path / "of-new.csv").read_bytes()
    new.astype({"age": object}).assign(age=[*new.age[:-1], "old"]).to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(coppice.InputError, match="line 40001"):
        call(["predict", str(folder), str(tmp_path / "new.csv"), f"--out={tmp_path / 'of-new.csv'}"], quiet=True)
    assert (tmp_path / "of-new.csv").read_bytes() == before


def test_a_model_predicts_without_its_page_or_its_held_out_rows(folder, tmp_path):
    coppice.Model.load(folder).save(tmp_path)
    (tmp_path / "out-of-fold.csv").unlink()
    claims(2, 3).to_csv(tmp_path / "new.csv")
    assert len(coppice.Model.load(tmp_path).predict(tmp_path / "new.csv")) == 3
    assert len(call(["predict", str(tmp_path), str(tmp_path / "new.csv"), "--out=-"], quiet=True).splitlines()) == 4


def test_one_process_serves_every_call_and_thread_and_ends_with_the_model(folder, monkeypatch):
    before, model, new = set(psutil.Process().children()), coppice.Model.load(folder), claims(2, 40)
    expected = model.predict_proba(new)
    (process,) = set(psutil.Process().children()) - before
    with monkeypatch.context() as patch, ThreadPoolExecutor(4) as threads:
        patch.delattr(subprocess, "Popen")
        assert (
            np.vstack(list(threads.map(model.predict_proba, (new[row : row + 1] for row in range(40))))) == expected
        ).all()
    forked = multiprocessing.get_context("fork").Process(target=model.predict_proba, args=[new])
    forked.start()
    forked.join()
    assert forked.exitcode == 0 and process.is_running()
    process.kill()
    model._predictor._process.wait()
    assert (model.predict_proba(new) == expected).all()
    del model, forked
    assert set(psutil.Process().children()) <= before


def test_every_column_of_x_is_a_feature():
    random = np.random.default_rng(0)
    X = np.column_stack([np.arange(600), random.normal(size=600)])
    y = X[:, 0] / 10 + random.normal(size=600)
    for rows in (X, pd.DataFrame(X, columns=["id", "noise, measured"])):
        fitted = coppice.CoppiceRegressor().fit(rows, y)
        assert fitted.score(rows, y) > 0.99 and fitted.feature_importances_[0] > 0.9
        assert fitted.best_score_ < 2 and fitted.best_params_["num_iterations"] > 1


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_tables_are_matched_by_name(convert):
    frame = make_frame(1).assign(kind=lambda rows: np.where(rows.a > 0, "up", "down"))
    X = frame.drop(columns="y")
    fitted = coppice.CoppiceClassifier().fit(convert(X), frame.y)
    assert list(fitted.feature_names_in_) == list(X.columns)
    assert (fitted.predict_proba(convert(X[X.columns[::-1]])) == fitted.predict_proba(X)).all()
    with pytest.raises(coppice.InputError, match='needs "a"'):
        fitted.predict(convert(X.rename(columns={"a": "z"})))


# docs/python.md gives the reason.
REPEATS_AS_WEIGHTS = dict.fromkeys(
    ["check_sample_weight_equivalence_on_dense_data", "check_sample_weight_equivalence_on_sparse_data"],
    "folds and the sizes of leaves count rows, so a weight of two is not the row twice",
)


@pytest.mark.filterwarnings("ignore::coppice.CoppiceWarning")
@parametrize_with_checks(
    [coppice.CoppiceClassifier(n_jobs=1), coppice.CoppiceRegressor(n_jobs=1)],
    expected_failed_checks=lambda _: REPEATS_AS_WEIGHTS,
)
def test_the_estimators_pass_scikit_learns_checks(estimator, check):
    check(estimator)
