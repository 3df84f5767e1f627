"""Checks `coppice inspect` on a folder of public datasets against their manifests, pandas and liac-arff.

Usage: real_files.py COPPICE DATA, where DATA holds binary/, multiclass/, regression/ and rejected/.
"""

import csv
import gzip
import json
import math
import subprocess
import sys
from pathlib import Path

import arff
import pandas as pd


def inspect(coppice: str, path: Path, row: dict[str, str], *flags: str) -> subprocess.CompletedProcess[str]:
    drops = [f"--drop={name}" for name in row["drop_columns"].split(";") if name]
    command = [coppice, "inspect", str(path), "--json", f"--target={row['target']}", *drops, *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def read_independently(path: Path) -> pd.DataFrame:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    text = data.decode("utf-8-sig", errors="replace")
    if ".arff" in path.suffixes:
        loaded = arff.loads(text)
        return pd.DataFrame(loaded["data"], columns=[name for name, _ in loaded["attributes"]])
    header = text.partition("\n")[0]
    frame = pd.read_csv(
        path,
        sep=";" if header.count(";") > header.count(",") else ",",
        header=None if header[0].isdigit() else 0,
        na_values=["?", " "],
    )
    return frame.rename(columns=lambda name: str(name).strip())


def differences(found: dict, row: dict[str, str], path: Path) -> list[str]:
    kinds = [column["kind"] for column in found["columns"]]
    counts = {"rows": found["rows"], "features": len(kinds), "rows_with_missing": found["rows_with_missing"]}
    wrong = [f"{key} is {count}, not {row[key]}" for key, count in counts.items() if count != int(row[key])]
    # A manifest counts a constant column of text as categorical.
    categorical = kinds.count("categorical") + kinds.count("boolean")
    if not categorical <= int(row["categorical_features"]) <= categorical + kinds.count("constant"):
        wrong.append(f"{categorical} categorical features, not {row['categorical_features']}")
    try:
        frame = read_independently(path)
    except arff.ArffException as error:
        print(f"{path.name}: statistics not compared; liac-arff cannot read it ({type(error).__name__})")
        return wrong
    for column in found["columns"]:
        if column["kind"] == "numeric":
            values = frame[column["name"]].astype(float)
            expected = {"mean": values.mean(), "skewness": values.skew(), "kurtosis": values.kurt()}
            wrong += [
                f"{key} of {column['name']} is {column[key]}, not {value}"
                for key, value in expected.items()
                if not math.isclose(column[key], value, rel_tol=1e-9, abs_tol=1e-9)
            ]
    return wrong


def main(coppice: str, data: Path) -> int:
    failures = 0
    for folder in ["binary", "multiclass", "regression", "rejected"]:
        rows = list(csv.DictReader((data / folder / "manifest.csv").read_text().splitlines()))
        passed = 0
        for row in rows:
            path = data / folder / row["file"]
            result = inspect(coppice, path, row, "--filter", f"--task={folder.replace('rejected', 'binary')}")
            if folder == "rejected":
                print(result.stderr.strip())
                wrong = [] if result.returncode == 2 and "fails the filter" in result.stderr else ["passes the filter"]
            else:
                wrong = [result.stderr] if result.returncode else differences(json.loads(result.stdout), row, path)
            passed += not wrong
            for difference in wrong:
                print(f"{path.name}: {difference}")
        print(f"{folder}: {passed} of {len(rows)} as expected")
        failures += len(rows) - passed
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
