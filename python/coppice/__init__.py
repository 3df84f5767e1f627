"""Which LightGBM hyperparameters matter, on what kind of data, and what to try first.

A thin layer over the `coppice` command, which this package carries.
"""

from typing import Any

from coppice._command import CoppiceError, InputError, binary
from coppice._compare import Comparison, compare
from coppice._inputs import Dataset
from coppice._model import Model, fit
from coppice._notices import CoppiceWarning
from coppice._recommend import Recommendation, recommend
from coppice._remote import Coordinator, RemoteStudy, connect
from coppice._study import Report, Study, load, run

__all__ = [
    "Comparison",
    "Coordinator",
    "CoppiceError",
    "CoppiceWarning",
    "Dataset",
    "InputError",
    "Model",
    "Recommendation",
    "RemoteStudy",
    "Report",
    "Study",
    "binary",
    "compare",
    "connect",
    "fit",
    "load",
    "recommend",
    "run",
]


def __getattr__(name: str) -> Any:
    """The estimators are imported when they are asked for, since only they need scikit-learn."""
    if name in {"CoppiceClassifier", "CoppiceRegressor"}:
        from coppice import _sklearn

        return getattr(_sklearn, name)
    raise AttributeError(f"module 'coppice' has no attribute {name!r}")
