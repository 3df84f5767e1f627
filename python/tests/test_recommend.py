import lightgbm
import pytest
from conftest import make_frame

import coppice


def test_the_parameters_are_ready_for_lightgbm(study):
    frame = make_frame(9, 1000)
    advice = coppice.recommend(frame.assign(id=range(1000)), target="y", study=study, drop=["id"])
    assert advice.params == advice.configurations[0] and advice.details["evidence"]
    features = frame.drop(columns="y")
    for params in advice.configurations:
        model = lightgbm.train(params, lightgbm.Dataset(features, frame.y))
        assert model.num_trees() == params["num_iterations"]
        assert ((model.predict(features) > 0.5) == frame.y).mean() > 0.65


def test_the_built_in_study_serves_when_none_is_given():
    frame = make_frame(9, 1000)
    advice = coppice.recommend(frame, target="y")
    assert advice.details["study"] == "ten-parameters"
    for params in advice.configurations:
        model = lightgbm.train(params, lightgbm.Dataset(frame.drop(columns="y"), frame.y))
        assert ((model.predict(frame.drop(columns="y")) > 0.5) == frame.y).mean() > 0.65


def test_a_refusal_is_the_commands_own(study):
    with pytest.raises(coppice.InputError, match="happiness"):
        coppice.recommend(make_frame(9), target="y", study=study.folder, metric="happiness")
