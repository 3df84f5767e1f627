"""Memory and CPU time of preparing 100,000 and 1,000,000 rows of 30 columns, as CSV, ARFF and Parquet; and
of a table with a column of free text and one that has a level for every ten rows.

Usage: prepare.py COPPICE. `coppice inspect` does all that a study does to a file: it reads, describes, splits,
checks for leaks, fits the recipe, and compresses and hashes the split.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

COLUMNS = 30
SMALL, LARGE = 100_000, 1_000_000
FORMATS = ["csv", "arff", "parquet"]
MOST_MEMORY, MOST_TIME = 3, 12


def write(folder: Path, rows: int) -> None:
    """26 columns of numbers, 3 of categories and a target."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    draw = np.random.default_rng(0)
    numbers = {f"x{index}": draw.normal(size=rows).round(6) for index in range(COLUMNS - 4)}
    words = {name: draw.choice(["a", "b"], rows) for name in ["c0", "c1", "c2", "y"]}
    table = pa.table(numbers | words)
    pyarrow.parquet.write_table(table, folder / f"{rows}.parquet")
    pyarrow.csv.write_csv(table, folder / f"{rows}.csv")
    attributes = [f"@attribute {name} {'real' if name in numbers else '{a,b}'}\n" for name in table.column_names]
    with open(folder / f"{rows}.arff", "wb") as file:
        file.write(f"@relation r\n{''.join(attributes)}@data\n".encode())
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))


def write_text(folder: Path, rows: int) -> None:
    """A column of many levels, one of sentences, one of numbers and a target."""
    import numpy as np
    import pandas as pd

    draw = np.random.default_rng(0)
    words = np.array(["".join(letters) for letters in draw.choice(list("abcdefghilmnorstu"), (5000, 6))])
    shops, chosen = draw.permutation(rows) // 10, draw.integers(len(words), size=(rows, 6))
    notes = [" ".join(sentence) for sentence in words[chosen]]
    target = (shops % 7 + chosen[:, 0] % 5 + 3 * draw.normal(size=rows)).round(2)
    table = {"shop": [f"s{shop}" for shop in shops], "note": notes, "x": draw.normal(size=rows).round(6), "y": target}
    pd.DataFrame(table).to_csv(folder / f"text-{rows}.csv", index=False)


def measure(coppice: str, path: Path) -> tuple[float, int]:
    """CPU seconds, and the peak of resident bytes."""
    process = subprocess.Popen([coppice, "inspect", str(path)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"coppice could not prepare {path}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main(coppice: str) -> int:
    is_within_targets = True
    with tempfile.TemporaryDirectory() as scratch:
        # A child's peak memory starts from its parent's, so this process must never hold the table.
        with multiprocessing.Pool(1) as pool:
            for writer in (write, write_text):
                pool.starmap(writer, [(Path(scratch), SMALL), (Path(scratch), LARGE)])
        print("format   memory / table as f64   time / time of a tenth   CPU seconds")
        for extension in FORMATS:
            small, large = (Path(scratch, f"{rows}.{extension}") for rows in (SMALL, LARGE))
            # Small runs on both sides of the large one see the same load on a busy machine.
            runs = [measure(coppice, path) for path in [small, small, large, small, small]]
            seconds, peak = runs.pop(2)
            memory, time = peak / (LARGE * COLUMNS * 8), seconds * len(runs) / sum(run[0] for run in runs)
            print(f"{extension:8} {memory:21.2f} {time:24.2f} {seconds:13.1f}")
            is_within_targets &= memory <= MOST_MEMORY and time <= MOST_TIME
        (few_seconds, few_bytes), (seconds, peak) = (
            measure(coppice, Path(scratch, f"text-{rows}.csv")) for rows in (SMALL, LARGE)
        )
        print(f"text: {few_seconds:.1f} s and {few_bytes / 1e6:.0f} MB, then {seconds:.1f} s and {peak / 1e6:.0f} MB")
        is_within_targets &= max(seconds / few_seconds, peak / few_bytes) <= MOST_TIME
    return 0 if is_within_targets else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
