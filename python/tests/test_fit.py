import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import make_frame
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import coppice


def customers(seed, rows=600):
    random = np.random.default_rng(seed)
    charges, plan = random.uniform(20, 900, rows), random.choice(["basic", "plus", "pro"], rows)
    risk = charges / 300 - 1.5 + (plan == "basic") + random.normal(size=rows) / 2
    frame = pd.DataFrame(
        {
            "plan": plan,
            # Numbers as text, with a few blanks, as in the telco-churn data.
            "charges": [" " if row % 97 == 0 else f"{value:.2f}" for row, value in enumerate(charges)],
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), unit="D"),
        }
    )
    return frame.assign(churned=np.where(risk > 0, "yes", "no"))


@pytest.fixture(scope="module")
def model():
    return coppice.fit(customers(1), target="churned", quiet=True)


def test_a_model_predicts_new_rows_under_the_users_labels(model):
    new = customers(2)
    shuffled = new[["joined", "charges", "plan"]]
    assert model.classes == ["no", "yes"] and (model.predict(shuffled) == new.churned).mean() > 0.8
    probabilities = model.predict_proba(shuffled)
    assert np.allclose(probabilities.sum(axis=1), 1) and roc_auc_score(new.churned, probabilities[:, 1]) > 0.9
    assert model.details["fit"]["score"] > 0.9 and model.params["num_iterations"] > 1


def test_a_frame_is_read_as_its_csv_would_be(model, tmp_path):
    customers(1).to_csv(tmp_path / "customers.csv", index=False)
    from_file = coppice.fit(tmp_path / "customers.csv", target="churned", quiet=True)
    # The three features, and the three calendar parts of the date.
    assert model.booster.num_feature() == 6
    assert from_file.booster.model_to_string() == model.booster.model_to_string()


def test_a_model_is_the_same_after_saving_and_after_pickling(model, tmp_path):
    model.save(tmp_path / "model")
    expected = model.predict_proba(customers(2))
    for copy in (coppice.Model.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert (copy.predict_proba(customers(2)) == expected).all() and copy.notices == model.notices
    with pytest.raises(coppice.InputError, match="has no model.txt"):
        coppice.Model.load(tmp_path)


def test_a_missing_column_is_named_and_an_unseen_category_is_counted(model):
    with pytest.raises(coppice.InputError, match='needs "plan"'):
        model.predict(customers(2).drop(columns="plan"))
    with pytest.warns(coppice.CoppiceWarning, match="3 of 3 rows had a category that the model never saw") as caught:
        model.predict(customers(2, 3).assign(plan="gold"))
    assert caught[0].filename == __file__


@pytest.mark.parametrize("classes", [(False, True), (7, 3), (1.0, 2.0), ("01", "02")])
def test_classes_keep_their_type(classes):
    frame = make_frame(1, 200)
    frame["y"] = np.array(classes)[frame.y]
    model = coppice.fit(frame, target="y", quiet=True)
    assert [repr(value) for value in model.classes] == [repr(value) for value in sorted(classes)]
    likeliest = np.array(model.classes)[model.predict_proba(frame).argmax(axis=1)]
    assert list(model.predict(frame)) == list(likeliest) and (likeliest == frame.y).mean() > 0.7


def test_plain_lightgbm_predicts_what_the_model_does():
    # A step and a smooth surface suit different candidates, so that the model is an average.
    frame = make_frame(3).assign(y=lambda rows: 3 * (rows.a > 0) + rows.b * rows.c)
    model = coppice.fit(frame, target="y", quiet=True)
    assert any("the task is regression" in notice for notice in model.notices)
    assert len(model.details["fit"]["members"]) > 1
    assert (model.booster.predict(frame[["a", "b", "c"]].to_numpy()) == model.predict(frame)).all()
    with pytest.raises(coppice.InputError, match="no probabilities"):
        model.predict_proba(frame)


def test_warnings_reach_the_result_and_pythons_warnings_even_when_quiet(tmp_path):
    leaking = make_frame(4).assign(copy=lambda rows: rows.y * 10.5)
    space = {"max_depth": [2, 3]}
    calls = [
        lambda: coppice.fit(leaking, target="y", quiet=True),
        lambda: coppice.run(leaking, target="y", quiet=True, out=tmp_path, space=space),
    ]
    for call in calls:
        with pytest.warns(coppice.CoppiceWarning, match='"copy"'):
            result = call()
        assert any('"copy"' in warning for warning in result.warnings)


def test_the_estimators_work_in_pipelines_and_cross_validation():
    frame = make_frame(6)
    features = frame[["a", "b", "c"]]
    classifier = make_pipeline(StandardScaler(), coppice.CoppiceClassifier())
    assert cross_val_score(classifier, features, frame.y, cv=2, scoring="roc_auc", error_score="raise").min() > 0.7
    assert cross_val_score(coppice.CoppiceRegressor(), features, 2 * frame.a, cv=2, error_score="raise").min() > 0.9

    sizes = pd.cut(frame.a, [-9, -0.5, 0.5, 9], labels=["small", "medium", "large"]).astype(str)
    fitted = clone(coppice.CoppiceClassifier(n_jobs=1)).fit(features, sizes, groups=np.arange(400) // 5)
    assert (
        list(fitted.classes_) == ["large", "medium", "small"] and fitted.score(features[["c", "b", "a"]], sizes) > 0.9
    )
    assert (fitted.predict(features.to_numpy()) == fitted.predict(features)).all()


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    # The examples that need a coordinator are what test_remote.py does.
    examples = [code for code in re.findall(r"```python\n(.*?)```", manual, re.DOTALL) if "coppice.connect" not in code]
    monkeypatch.chdir(tmp_path)
    customers(1, 300).assign(id=range(300)).to_csv("churn.csv", index=False)
    customers(2, 20).drop(columns="churned").to_csv("new.csv", index=False)
    make_frame(1).rename(columns={"y": "churned"}).to_csv("last-year.csv", index=False)
    names = {}
    for code in examples:
        exec(code, names)
    assert len(examples) >= 4 and set(names["predictions"]) == {"yes", "no"} and len(names["study"].best) > 0


def test_a_saved_model_is_whole_or_refused_and_replaces_no_file_of_the_users(tmp_path):
    folder, rows = tmp_path / "model", customers(0, rows=200)
    first = coppice.fit(rows, target="churned", out=folder, time_budget=0.001, quiet=True)
    old_encoding = (folder / "encoding.json").read_bytes()
    coppice.fit(rows.drop(columns="plan"), target="churned", out=folder, time_budget=0.001, quiet=True)
    first.save(tmp_path / "copy")
    assert list(coppice.Model.load(tmp_path / "copy").predict(rows)) == list(first.predict(rows))
    (folder / "encoding.json").write_bytes(old_encoding)
    with pytest.raises(coppice.InputError, match="not a whole model: encoding"):
        coppice.Model.load(folder)

    for name in ("params.json", "inputs/study.toml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    with pytest.raises(coppice.InputError, match="did not write"):
        first.save(tmp_path)
    with pytest.raises(coppice.InputError, match="did not write"):
        coppice.run(rows, target="churned", out=tmp_path)
    assert (tmp_path / "params.json").read_text() == (tmp_path / "inputs/study.toml").read_text() == "mine"
    assert not (tmp_path / "model.txt").exists()
