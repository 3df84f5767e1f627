"""A scenario's statistics with pandas, NumPy and SciPy, as docs/method.md defines them."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import stats

REFERENCES = {"learning_rate": 0.1, "max_depth": 5, "num_estimators": 100}
MOST_EXACT = 16
DRAWS = 19_999


def deltas(results: pd.DataFrame, node: str, metric: str, by_value: bool = False) -> pd.DataFrame:
    """A row for each dataset and a column for each level, in the thesis's order. `results` may hold other nodes."""
    names = node.split("+")
    rows = results[results["node"] == node].groupby(["dataset", *names], as_index=False)[f"test_{metric}"].mean()
    is_baseline = pd.Series(True, index=rows.index)
    for name in names:
        distance = (rows[name] - REFERENCES[name]).abs().round(12)
        nearest = rows[name].where(distance == distance.groupby(rows["dataset"]).transform("min"))
        is_baseline &= rows[name] == nearest.groupby(rows["dataset"]).transform("min")
        rows[name] = (rows[name] if by_value else rows.groupby("dataset")[name]).rank(method="dense")
    scores = rows.pivot(index="dataset", columns=names, values=f"test_{metric}")
    baseline = rows[is_baseline].set_index("dataset")[f"test_{metric}"].dropna()
    table = scores.loc[baseline.index].sub(baseline, axis=0).dropna(axis=1, how="all")
    if metric in ("rmse", "mae"):
        table = table.div(baseline, axis=0)
    return table[sorted(table.columns, key=lambda level: (np.sum(level), level))]


def clipped_levels(table: pd.DataFrame, clip: float) -> list[np.ndarray]:
    values = table.to_numpy()
    if clip > 0:
        values = values.clip(*np.nanquantile(values, [clip, 1 - clip]))
    return [column[~np.isnan(column)] for column in values.T]


def thesis_tests(levels: list[np.ndarray]) -> dict[str, float]:
    residuals = np.concatenate([level - level.mean() for level in levels])
    found = {"mean": np.concatenate(levels).mean(), "qq_r2": stats.probplot(residuals)[1][2] ** 2}
    found["shapiro_w"], found["shapiro_p"] = stats.shapiro(residuals)
    groups = [level for level in levels if len(level) > 1]
    if len(groups) > 1:
        found["anova_f"], found["anova_p"] = stats.f_oneway(*groups)
        found["kruskal_h"], found["kruskal_p"] = stats.kruskal(*groups)
        if any(len(group) > 2 for group in groups):
            found["levene_w"], found["levene_p"] = stats.levene(*groups, center="median")
    return found


def permutation_test(table: pd.DataFrame, most_exact: int = MOST_EXACT) -> dict[str, float]:
    complete = table.dropna().to_numpy()
    count, levels = complete.shape
    if count == 0:
        return {}
    ranks = stats.rankdata(complete, axis=1) - (levels + 1) / 2
    products = ranks @ ranks.T
    if count <= most_exact:
        signs = 1.0 - 2 * ((np.arange(2**count)[:, None] >> np.arange(count)) & 1)
    else:
        signs = np.vstack([np.ones(count), np.random.default_rng(0).choice([-1.0, 1.0], (DRAWS, count))])
    return {
        "permutation_p": np.mean(((signs @ products) * signs).sum(axis=1) >= products.sum()),
        "kendall_w": products.sum() / (count * products.trace()),
        "median_range": np.median(np.ptp(complete, axis=1)),
    }


def bootstrap(table: pd.DataFrame, resamples: int) -> np.ndarray:
    """Each level's 95% interval, for a table with no gaps."""
    count = len(table)
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), resamples)
    return np.quantile(draws @ table.to_numpy() / count, [0.025, 0.975], axis=0)
