"""Prepared rows, and the loss by which each task is judged."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score


@dataclass
class Rows:
    x: Any
    y: Any

    @classmethod
    def read(cls, path: Path) -> "Rows":
        """One side of a split, as `--prepared` writes it."""
        table = pd.read_parquet(path).to_numpy(float)
        return cls(np.ascontiguousarray(table[:, :-1]), table[:, -1])


def loss(task: str, y: Any, predicted: Any) -> float:
    """1 - AUC, log loss or RMSE."""
    if task == "binary":
        return 1 - float(roc_auc_score(y, predicted))
    if task == "multiclass":
        return float(-np.log(np.clip(predicted[np.arange(len(y)), y.astype(int)], 1e-15, 1 - 1e-15)).mean())
    return float(np.sqrt(np.mean((predicted - y) ** 2)))
