import numpy as np
import pandas as pd
import pytest

import coppice

SPACE = {"learning_rate": np.array([0.05, 0.2]), "max_depth": range(2, 4), "num_estimators": [5, 20]}


def make_frame(seed, rows=400):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "c"])
    frame.insert(0, "y", (frame.a + frame.b * frame.c + random.normal(size=rows) > 0).astype(int))
    return frame


@pytest.fixture(scope="session")
def frames():
    return {"NA": make_frame(1), "007": make_frame(2), 'größe "x"': make_frame(3, 600), "plain": make_frame(4, 800)}


@pytest.fixture(scope="session")
def study(frames, tmp_path_factory):
    return coppice.run(frames, target="y", out=tmp_path_factory.mktemp("a [study]"), space=SPACE)
