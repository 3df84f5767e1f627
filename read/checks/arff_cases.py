"""Compares every cell of a folder of ARFF files with what liac-arff reads.

Usage: arff_cases.py DUMP_TABLE FOLDER, where DUMP_TABLE is the example of that name in this crate.
"""

import json
import subprocess
import sys
from pathlib import Path

import arff


def compare(dump_table: str, path: Path) -> tuple[bool, str]:
    """Whether the outcome is acceptable, and what it is."""
    ours = subprocess.run([dump_table, str(path)], capture_output=True, text=True, check=False)
    try:
        theirs = arff.loads(path.read_text(errors="replace"))
    except (arff.ArffException, ValueError) as error:
        if ours.returncode:
            return ours.stderr.startswith("line "), f"both refuse it; {ours.stderr.strip()}"
        columns = json.loads(ours.stdout)
        return True, f"read as {len(columns[0]['cells'])} x {len(columns)}; liac-arff: {type(error).__name__}"
    if ours.returncode:
        return False, f"refused, though liac-arff reads it; {ours.stderr.strip()}"
    expected = [
        {"name": name, "cells": [row[index] for row in theirs["data"]]}
        for index, (name, _) in enumerate(theirs["attributes"])
    ]
    found = json.loads(ours.stdout)
    if found == expected:
        return True, "same"
    first = next((pair for pair in zip(found, expected, strict=False) if pair[0] != pair[1]), "in width")
    return False, f"differs: {str(first)[:400]}"


def main(dump_table: str, folder: Path) -> int:
    outcomes = {path.name: compare(dump_table, path) for path in sorted(folder.glob("*.arff"))}
    for name, (_, outcome) in outcomes.items():
        if outcome != "same":
            print(f"{name}: {outcome}")
    print(f"{sum(outcome == 'same' for _, outcome in outcomes.values())} of {len(outcomes)} equal in every cell")
    return 0 if outcomes and all(is_acceptable for is_acceptable, _ in outcomes.values()) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
