"""Which LightGBM hyperparameters matter, on what kind of data, and what to try first.

A thin layer over the `coppice` command, which this package carries.
"""

from coppice._command import CoppiceError, InputError, binary
from coppice._inputs import Dataset
from coppice._recommend import Recommendation, recommend
from coppice._remote import Coordinator, RemoteStudy, connect
from coppice._study import Report, Study, load, run

__all__ = [
    "Coordinator",
    "CoppiceError",
    "Dataset",
    "InputError",
    "Recommendation",
    "RemoteStudy",
    "Report",
    "Study",
    "binary",
    "connect",
    "load",
    "recommend",
    "run",
]
