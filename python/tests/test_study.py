import html
import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from conftest import SPACE, make_frame

import coppice


def test_the_wheel_carries_the_command_and_its_notices():
    assert Path(sys.prefix) in coppice.binary().parents
    version = subprocess.check_output([Path(sys.prefix) / "bin" / "coppice", "--version"], text=True).split()[1]
    packages = Path(coppice.__file__).parents[1]
    licences = (packages / f"coppice-{version}.dist-info/licenses/THIRD-PARTY-LICENSES.txt").read_text()
    assert "The LightGBM developers" in licences and "Mozilla Public License" in licences
    assert (packages / "coppice/py.typed").exists()


def test_tables_come_back_with_names_and_numbers_intact(study, frames):
    for table in (study.results, study.best, study.datasets, study.importance, study.tunability):
        assert set(table.dataset) == set(frames)
    assert len(study.scenarios) > 0 and len(study.effects) > 0 and "cluster" in study.clusters
    triples = study.results.query("node == 'learning_rate+max_depth+num_estimators'")
    assert len(triples) == 4 * 8 and triples.test_auc.between(0.55, 1).all()
    assert study.details
    with pytest.raises(coppice.InputError, match="it has best, "):
        study.table("nothing")


def test_a_frame_a_path_and_a_study_file_give_the_same_results(study, frames, tmp_path):
    expected = study.results.query("dataset == 'plain'").reset_index(drop=True)
    frames["plain"].to_csv(tmp_path / "plain.csv", index=False)
    from_path = coppice.run([coppice.Dataset(tmp_path / "plain.csv", target="y")], out=tmp_path / "a", space=SPACE)
    pd.testing.assert_frame_equal(from_path.results, expected, check_exact=True)
    from_file = coppice.run(tmp_path / "a/inputs/study.toml", out=tmp_path / "b", slots=1)
    (tmp_path / "b/results.parquet").unlink()
    pd.testing.assert_frame_equal(from_file.results, expected, check_exact=True, check_dtype=False)


def test_the_same_call_again_gives_the_same_files(study, frames):
    before = (study.folder / "results.csv").read_bytes()
    coppice.run(frames, target="y", out=study.folder, space=SPACE, quiet=True)
    assert (study.folder / "results.csv").read_bytes() == before


def test_the_column_types_of_pandas_are_taken(tmp_path):
    frame = make_frame(5).set_axis(range(400, 0, -1))
    frame[7] = pd.cut(frame.a, 3)
    frame["mixed"] = [1, "one", None, 2.5] * 100
    frame["nullable"] = pd.array([1, None] * 200, dtype="Int8")
    frame["sparse"] = pd.arrays.SparseArray([0.0, 0.0, 0.0, 1.5] * 100)
    frame["flag"] = frame.b > 0
    frame["kind"] = pd.Categorical(["u", "v", "w", "u"] * 100)
    frame["grade"] = pd.Categorical([1, 2, 3, 1] * 100)
    before = frame.copy()
    datasets = coppice.run(frame, target="y", out=tmp_path, space=SPACE, quiet=True).datasets
    assert datasets.dataset.tolist() == ["data"] and datasets.num_features.tolist() == [10]
    pd.testing.assert_frame_equal(frame, before)


def test_the_report_shows_in_a_notebook(study):
    frame = study.report._repr_html_()
    page = html.unescape(frame.split('srcdoc="')[1].split('"')[0])
    assert page.replace('<base href="about:srcdoc">', "") == (study.folder / "report.html").read_text() != page


@pytest.mark.parametrize(
    ("datasets", "settings", "cause"),
    [
        (make_frame(1), {"target": "why"}, "why"),
        (make_frame(1), {"space": {"max_dept": [2]}}, "max_depth"),
        (make_frame(1), {"seed": object()}, "cannot be a setting"),
        (make_frame(1)[["y", "a", "a"]], {}, "two columns are named 'a'"),
        ([make_frame(1), make_frame(2)], {}, "pass them as a dict"),
        ({"x": 3}, {}, "not int"),
        ({}, {}, "needs a dataset"),
        ("study.toml", {"seed": 1}, "holds the whole study"),
    ],
)
def test_bad_input_raises_its_cause(datasets, settings, cause, tmp_path):
    with pytest.raises(coppice.InputError, match=cause):
        coppice.run(datasets, out=tmp_path, **settings)


def test_an_interrupted_cell_leaves_nothing_running(tmp_path, monkeypatch):
    class Interrupting:
        def write(self, _):
            signal.raise_signal(signal.SIGINT)

    # A process that a shell starts in the background inherits an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    endless = {"learning_rate": [1e-5], "max_depth": [8], "num_estimators": [100_000]}
    monkeypatch.setattr(sys, "stderr", Interrupting())
    with pytest.raises(KeyboardInterrupt):
        coppice.run(make_frame(1, 5000), target="y", out=tmp_path, space=endless)
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
