"""Importance, tunability and portfolios, straight from their definitions and with no regard for speed."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd


def subsets(names: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for size in range(len(names) + 1):
        yield from itertools.combinations(names, size)


def losses(results: pd.DataFrame, names: list[str], metric: str) -> pd.DataFrame:
    """Averaged over repeats, with smaller nodes first."""
    columns = {f"{rows}_{metric}": rows for rows in ("test", "half_a", "half_b")}
    means = results.groupby(["dataset", "node", *names], dropna=False)[list(columns)].mean().rename(columns=columns)
    means = (1 - means if metric == "auc" else means).reset_index()
    sizes = means["node"].map(lambda node: 0 if node == "defaults" else node.count("+") + 1)
    return means.assign(size=sizes).sort_values(["dataset", "size", "node", *names])


def importance(rows: pd.DataFrame, names: list[str]) -> dict[str, float]:
    full = rows[rows["node"] == "+".join(names)]

    def mean_over_others(kept: tuple[str, ...]) -> pd.Series:
        return full.groupby(list(kept))["test"].transform("mean") if kept else full["test"].mean()

    shares = {}
    for subset in list(subsets(names))[1:]:
        term = sum((-1) ** (len(subset) - len(inner)) * mean_over_others(inner) for inner in subsets(subset))
        shares["+".join(subset)] = np.mean(np.square(term)) / full["test"].var(ddof=0)
    return shares


def gain(rows: pd.DataFrame, within: Sequence[str]) -> np.ndarray:
    """The optimistic gain and the held-out one."""
    inside = rows[rows["node"].map(lambda node: node == "defaults" or set(node.split("+")) <= set(within))]

    def scored(choose: str, score: str) -> float:
        return inside[score].iloc[0] - inside[score].iloc[inside[choose].argmin()]

    return np.array([scored("test", "test"), (scored("half_a", "half_b") + scored("half_b", "half_a")) / 2])


def shapley(rows: pd.DataFrame, names: list[str], name: str) -> np.ndarray:
    befores = [order[: order.index(name)] for order in itertools.permutations(names)]
    return np.mean([gain(rows, [*before, name]) - gain(rows, before) for before in befores], axis=0)


def portfolio(table: pd.DataFrame, size: int) -> list[int]:
    """`table` has a row of losses for each dataset. Gives the picks' column numbers."""
    ranks = table.rank(axis=1).to_numpy()
    picks: list[int] = []
    for _ in range(size):
        others = [column for column in range(ranks.shape[1]) if column not in picks]
        picks.append(min(others, key=lambda own: (ranks[:, [*picks, own]].min(axis=1).sum(), ranks[:, own].sum())))
    return picks


def evidence(table: pd.DataFrame, fits: int) -> dict[str, float]:
    """Leaves out one dataset at a time. Random search is every draw of `fits` columns; the first is `defaults`."""
    rows = []
    for dataset, own in table.iterrows():
        regrets = ((own - own.min()) / (own.max() - own.min())).to_numpy()
        searches = np.sort([min(draw) for draw in itertools.combinations(regrets, fits)])
        regret = regrets[portfolio(table.drop(index=dataset), fits)].min()
        rows.append((regret, regrets[0], searches.mean(), searches[(len(searches) - 1) // 2]))
    ours, defaults, mean, median = np.array(rows).T
    found = {"regret": ours.mean(), "defaults_regret": defaults.mean(), "random_regret": mean.mean()}
    for name, other in (("defaults", defaults), ("random", median)):
        found |= {f"{name}_wins": np.sum(ours < other), f"{name}_losses": np.sum(ours > other)}
    return found
