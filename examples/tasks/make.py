"""Makes up the two tables of this folder."""

from pathlib import Path

import numpy as np
import pandas as pd


def searches(random: np.random.Generator) -> pd.DataFrame:
    """Products that a shop showed for 300 searches, and how relevant each was, from 0 to 3."""
    search = np.repeat(np.arange(1, 301), random.integers(8, 25, 300))
    rows = len(search)
    match, rating, price = random.beta(2, 3, rows), random.uniform(1, 5, rows), random.lognormal(3, 0.8, rows)
    brand, in_stock = random.integers(0, 30, rows), random.random(rows) < 0.85
    appeal = 5 * match + 0.4 * rating * (match > 0.4) - 0.4 * abs(np.log(price) - 3) + random.normal(0, 0.5, 30)[brand]
    relevance = np.digitize(appeal - 2 * ~in_stock + random.normal(0, 0.8, rows), [2.5, 4, 5])
    columns = {"match": match.round(2), "rating": rating.round(1), "price": price.round(2), "in_stock": in_stock}
    return pd.DataFrame({"search": search, **columns, "brand": [f"b{code}" for code in brand], "relevance": relevance})


def pumps(random: np.random.Generator, rows: int = 2000) -> pd.DataFrame:
    """How many days each pump ran, until it failed or until it was last seen running."""
    load, heat, shaking = random.uniform(0.3, 1, rows), random.normal(60, 10, rows), random.gamma(2, 1, rows)
    seal = random.choice(["rubber", "carbon", "ceramic"], rows)
    risk = 2 * load + 0.3 * shaking + 0.1 * np.maximum(heat - 60, 0) * (seal == "rubber") - 0.5 * (seal == "ceramic")
    life, watched = 3000 * random.weibull(1.5, rows) * np.exp(-risk / 1.5), random.uniform(100, 1500, rows)
    columns = {"load": load.round(2), "heat": heat.round(1), "shaking": shaking.round(2), "seal": seal}
    return pd.DataFrame({**columns, "failed": life <= watched, "days": np.ceil(np.minimum(life, watched)).astype(int)})


if __name__ == "__main__":
    for make in (searches, pumps):
        path = Path(__file__).with_name(f"{make.__name__}.csv.gz")
        make(np.random.default_rng(1)).to_csv(path, index=False, compression={"method": "gzip", "mtime": 0})
