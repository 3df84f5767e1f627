"""A model's folder, which is whole or refused. Its ledger is that of `outputs/src/ledger.rs`."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from coppice._command import InputError

_LEDGER = ".coppice-model"
_OF_OLDER_RELEASES = ("model.txt", "encoding.json", "params.json", "reading.json", "python.json")

# For each name, the hashes that its file may have, the latest last.
Ledger = dict[str, list[str]]


def _hash(contents: bytes) -> str:
    return hashlib.sha256(contents.replace(b"\r", b"")).hexdigest()


def _present_hash(path: Path) -> str | None:
    return _hash(path.read_bytes()) if path.is_file() else None


def _stored_ledger(folder: Path) -> Ledger:
    ledger: Ledger = {}
    lines = (folder / _LEDGER).read_text("utf-8", "replace").splitlines() if (folder / _LEDGER).is_file() else []
    for digest, _, name in (line.partition("  ") for line in lines):
        if name and Path(name).name == name:
            ledger.setdefault(name, []).append(digest)
    return ledger


def _ledger_of_older_release(folder: Path) -> Ledger:
    try:
        is_model = {"task", "target", "classes"} <= set(json.loads((folder / "encoding.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        is_model = False
    return {name: [digest] for name in _OF_OLDER_RELEASES if is_model and (digest := _present_hash(folder / name))}


def _as_text(ledger: Ledger) -> bytes:
    return "".join(f"{digest}  {name}\n" for name in sorted(ledger) for digest in ledger[name]).encode()


def read_model(folder: Path, names: Sequence[str], unneeded: Sequence[str]) -> dict[str, bytes]:
    """Those of `names` that the folder has, and whatever else its ledger lists. An `unneeded` one may be absent."""
    ledger = _stored_ledger(folder)
    files = {name: (folder / name).read_bytes() for name in (*names, *ledger) if (folder / name).is_file()}
    for name, digests in ledger.items():
        if name in files and _hash(files[name]) == digests[-1]:
            continue
        files.pop(name, None)
        if name not in unneeded:
            raise InputError(
                f"{folder} is not a whole model: {name} is missing, changed or from another fit\n"
                "hint: fit it again, or put back the whole folder"
            )
    return files


def write_model(folder: Path, files: Mapping[str, bytes]) -> None:
    """Every file is on the disk before any takes its place, so a full disk leaves the earlier model whole."""
    old = _stored_ledger(folder) or _ledger_of_older_release(folder)
    new = {name: [_hash(contents)] for name, contents in files.items()}
    both = {name: old.get(name, []) + new.get(name, []) for name in (*old, *new)}
    for name in files:
        if os.path.lexists(folder / name) and _present_hash(folder / name) not in both[name]:
            raise InputError(
                f"this would replace {folder / name}, which Coppice did not write or you have changed since\n"
                "hint: move or delete it, or write somewhere else"
            )
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="coppice.saving.", dir=folder) as scratch:

        def stage(name: str, contents: bytes) -> Path:
            path = Path(scratch) / name
            with path.open("wb") as file:
                file.write(contents)
                file.flush()
                os.fsync(file.fileno())
            if (folder / name).exists():
                shutil.copymode(folder / name, path)
            return path

        staged = [stage(name, contents) for name, contents in files.items()]
        stage(_LEDGER, _as_text(both)).replace(folder / _LEDGER)
        for name in old.keys() - new.keys():
            if _present_hash(folder / name) in old[name]:
                (folder / name).unlink()
        for path in staged:
            path.replace(folder / path.name)
        stage(_LEDGER, _as_text(new)).replace(folder / _LEDGER)
