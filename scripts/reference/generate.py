"""Writes the reference values that the analysis is tested against.

    pip install numpy pandas scipy scikit-learn scikit-posthocs
    python scripts/reference/generate.py

A table of 140,000 results is too large to commit, so a case holds only the recipe for one. `results` below and
`analysis/tests/analysis/tables.rs` follow it in whole numbers, and so make the same table bit for bit.
"""

from __future__ import annotations

import itertools
import json
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scenarios
import scikit_posthocs
import tuning
from scipy.cluster import hierarchy
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler

OUT = Path(__file__).parents[2] / "analysis/tests/analysis/reference.json"
Json = dict[str, Any]

RATES = {"learning_rate": [0.025, 0.05, 0.1, 0.2, 0.4]}
DEPTHS = {"max_depth": list(range(3, 23))}
THESIS = RATES | DEPTHS | {"num_estimators": list(range(50, 450, 20))}
SMALL = {"learning_rate": [0.05, 0.15], "max_depth": [3, 5, 8], "num_estimators": [50, 100]}
PLAIN = {"metric": "auc", "repeats": 1, "effect": 0, "noise": 20_000, "grain": 1, "missing": 0, "clip": 0.05}
PLAIN |= {"by_value": False, "node_sizes": [1], "seed": 1}

SCENARIOS: list[Json] = [
    {"name": "no effect", "datasets": 9, "axes": RATES},
    {"name": "many ties", "datasets": 12, "axes": DEPTHS, "effect": 300, "grain": 5000},
    {"name": "no clipping", "datasets": 7, "axes": RATES, "effect": 4000, "clip": 0},
    {"name": "two datasets", "datasets": 2, "axes": RATES, "effect": 4000},
    {"name": "four residuals", "datasets": 2, "axes": {"max_depth": [3, 5]}, "clip": 0},
    {"name": "six residuals", "datasets": 2, "axes": {"max_depth": [3, 5, 7]}},
    {"name": "nine residuals", "datasets": 3, "axes": {"max_depth": [3, 4, 6]}, "effect": 9000},
    {"name": "twelve residuals", "datasets": 3, "axes": {"max_depth": [3, 4, 5, 6]}, "clip": 0.2},
    {"name": "missing results", "datasets": 14, "axes": RATES, "effect": 3000, "missing": 15},
    {"name": "by value", "datasets": 5, "axes": RATES, "effect": 3000, "by_value": True},
    {"name": "repeats", "datasets": 16, "axes": SMALL, "effect": 1500, "repeats": 2, "node_sizes": [1, 2, 3]},
    {"name": "drawn signs", "datasets": 19, "axes": RATES, "effect": 900},
    {"name": "regression", "datasets": 6, "axes": RATES, "effect": 5000, "metric": "rmse"},
    {"name": "tiny p", "datasets": 72, "axes": DEPTHS, "effect": 15_000, "noise": 5000},
    {"name": "tiny ANOVA p", "datasets": 70, "axes": DEPTHS, "effect": 1740},
    {"name": "2,000 levels", "datasets": 70, "axes": THESIS, "node_sizes": [3]},
    {"name": "2,000 levels, tiny p", "datasets": 70, "axes": THESIS, "effect": 171, "node_sizes": [3]},
]
TUNING: list[Json] = [
    {"name": "whole tree", "datasets": 6, "axes": SMALL, "effect": 1500, "repeats": 2, "node_sizes": [0, 1, 2, 3]},
    {"name": "capped tree", "datasets": 5, "axes": SMALL, "effect": -900, "metric": "rmse", "node_sizes": [0, 1, 2]},
]


def results(case: Json) -> pd.DataFrame:
    state = case["seed"]

    def draw(bound: int) -> int:
        nonlocal state
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        return (state >> 33) % bound

    nodes = [node for node in tuning.subsets(list(case["axes"])) if len(node) in case["node_sizes"]]
    rows = []
    for dataset, repeat, node in itertools.product(range(case["datasets"]), range(case["repeats"]), nodes):
        scale = 1 + dataset % 3 if case["by_value"] else 1
        for positions in itertools.product(*(range(len(case["axes"][name])) for name in node)):
            row = {"dataset": f"d{dataset:02}", "repeat": repeat, "node": "+".join(node) or "defaults"}
            row |= {name: case["axes"][name][at] * scale for name, at in zip(node, positions, strict=True)}
            is_missing = draw(100) < case["missing"]
            for part in ("test", "half_a", "half_b"):
                score = 500_000 + 1000 * dataset + case["effect"] * sum(positions) + draw(case["noise"])
                row[f"{part}_{case['metric']}"] = np.nan if is_missing else (score - score % case["grain"]) / 1e6
            rows.append(row)
    return pd.DataFrame(rows)


def scenario_case(case: Json) -> Json:
    table = results(case)
    found: Json = {}
    for node in table["node"].unique():
        deltas = scenarios.deltas(table, node, case["metric"], case["by_value"])
        levels = scenarios.clipped_levels(deltas, case["clip"])
        own: Json = scenarios.thesis_tests(levels) | scenarios.permutation_test(deltas, most_exact=20)
        found[node] = {"row": own | {"datasets": len(deltas), "levels": len(levels)}}
        found[node]["level_mean"] = [level.mean() for level in levels[:25]]
        found[node]["unclipped_mean"] = deltas.mean().tolist()[:25]
        if len(levels) <= 25:
            groups = [level.tolist() for level in levels if len(level) > 1]
            matrix = scikit_posthocs.posthoc_conover(groups, p_adjust="holm").to_numpy()
            found[node]["conover"] = matrix[np.tril_indices(len(groups), -1)].tolist()
        if len(deltas) >= 12 and not deltas.isna().any(axis=None):
            found[node]["intervals"] = scenarios.bootstrap(deltas.iloc[:, :5], 100_000).T.tolist()
    return {"recipe": case, "nodes": found}


def tuning_case(case: Json) -> Json:
    names = list(case["axes"])
    losses = tuning.losses(results(case), names, case["metric"])
    importance, tunability = [], []
    for _, rows in losses.groupby("dataset"):
        if len(names) in case["node_sizes"]:
            importance += [{"value": share} for share in tuning.importance(rows, names).values()]
        for subset in list(tuning.subsets(names))[1:]:
            own = dict(zip(["value", "held_out"], tuning.gain(rows, subset), strict=True))
            if len(subset) == 1:
                own["shapley"], own["shapley_held_out"] = tuning.shapley(rows, names, subset[0])
            tunability.append(own)
    table = pd.DataFrame({dataset: rows["test"].to_numpy() for dataset, rows in losses.groupby("dataset")}).T
    evidence = [tuning.evidence(table, fits) for fits in range(1, 6)]
    return {"recipe": case, "importance": importance, "tunability": tunability, "evidence": evidence}


def cluster_case(datasets: int, clusters: int, blobs: int) -> Json:
    """Skewed columns, as real characteristics are, and one that never varies."""
    random = np.random.default_rng(datasets)
    rows = random.normal(size=(blobs, 10))[random.integers(blobs, size=datasets)] + random.normal(size=(datasets, 10))
    rows[:, :3], rows[:, 9] = np.exp(rows[:, :3]), 0.1
    rows = rows.round(3)
    z_scores = StandardScaler().fit_transform(rows)
    linkage = hierarchy.linkage(z_scores, "complete")
    return {
        "rows": rows.tolist(),
        "clusters": clusters,
        "first_z_scores": z_scores[0].tolist(),
        "inertia": KMeans(clusters, n_init=500, random_state=0).fit(z_scores).inertia_,
        "heights": linkage[:, 2].tolist(),
        "cut": hierarchy.fcluster(linkage, clusters, "maxclust").tolist(),
    }


def main() -> None:
    warnings.filterwarnings("ignore", message=".*N > 5000.*")
    sections = {
        "versions": [{name: version(name) for name in ("numpy", "pandas", "scipy", "scikit-learn", "scikit-posthocs")}],
        "scenarios": [scenario_case(PLAIN | case) for case in SCENARIOS],
        "tuning": [tuning_case(PLAIN | case) for case in TUNING],
        "clusters": [cluster_case(12, 3, 3), cluster_case(70, 6, 1), cluster_case(120, 10, 6)],
    }

    def section(name: str, cases: list[Any]) -> str:
        return f'"{name}": [\n' + ",\n".join(json.dumps(case, allow_nan=False, default=int) for case in cases) + "\n]"

    OUT.write_text("{\n" + ",\n".join(section(name, cases) for name, cases in sections.items()) + "\n}\n")


if __name__ == "__main__":
    main()
