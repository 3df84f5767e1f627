"""Runs `coppice` as a user would, and measures it from outside."""

import json
import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import tomllib

CHECKOUT = Path(__file__).parent.parent


@dataclass
class Measured:
    wall: float
    cpu: float
    """Of every process: preparing, the coordinator, SQLite, the worker, its trainers and the report."""
    boosting: float
    trainer_peak_bytes: int
    promised_ends: list[tuple[float, float]]
    """For each look at the status: its time, and the time at which the study was then to end. Both from the start."""

    def time_left_over_real(self) -> str:
        """After a tenth, a quarter, half and three quarters of the run."""
        ratios = []
        for share in (0.1, 0.25, 0.5, 0.75):
            now, end = min(self.promised_ends, key=lambda look: abs(look[0] - share * self.wall))
            ratios.append(f"{(end - now) / (self.wall - now):.2f} at {now / self.wall:.0%}")
        return ", ".join(ratios)


@dataclass
class Study:
    binary: Path
    folder: Path

    @classmethod
    def write(cls, binary: Path, folder: Path, files: list[Path], space: str = "") -> "Study":
        return cls.of_entries(binary, folder, [{"path": str(file.resolve())} for file in files], space)

    @classmethod
    def of_entries(cls, binary: Path, folder: Path, entries: list[dict[str, Any]], space: str) -> "Study":
        """Each entry holds the keys of one `[[datasets]]`."""
        folder.mkdir(parents=True, exist_ok=True)
        # The peers are measured on one column for each feature, and on rows split at random.
        lines = ['name = "benchmark"', 'preparation = "thesis"']
        for entry in entries:
            lines += ["[[datasets]]", *(f"{key} = {json.dumps(value)}" for key, value in entry.items())]
        (folder / "study.toml").write_text("\n".join([*lines, "[space]", space, ""]))
        return cls(binary, folder)

    def command(self, verb: str, slots: int, *more: str) -> list[str]:
        return [str(self.binary), verb, str(self.folder / "study.toml"), "--slots", str(slots), *more]

    def plan(self) -> tuple[float, int]:
        """The seconds and a trainer's peak bytes that `plan` predicts for one core."""
        done = subprocess.run(self.command("plan", 1, "--json"), capture_output=True, check=True)
        plan = json.loads(done.stdout)
        return plan["seconds"], max(dataset["memory_bytes"] for dataset in plan["datasets"])

    def run(self, slots: int = 1, out: str = "out", *flags: str) -> Measured:
        log = self.folder / f"{out}.log"
        start = time.perf_counter()
        with log.open("w") as output:
            process = subprocess.Popen(
                self.command("run", slots, "--out", str(self.folder / out), *flags), stdout=output, stderr=output
            )
        with ThreadPoolExecutor(2) as pool:
            peak = pool.submit(watch_trainers, process.pid)
            ends = pool.submit(watch_status, self.binary, process.pid, log, start)
            # wait4 gives the CPU time of this process and its children alone, whatever else the benchmark is running.
            _, status, usage = os.wait4(process.pid, 0)
            wall, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        # Releases word the rest of this line differently.
        boosting = re.search(r"trained .* with ([\d.]+) CPU seconds", log.read_text())
        if process.returncode != 0 or not boosting:
            raise SystemExit(f"coppice run failed:\n{log.read_text()}")
        return Measured(wall, usage.ru_utime + usage.ru_stime, float(boosting[1]), peak.result(), ends.result())

    def export_prepared(self) -> Path:
        """Adds the splits to the output folder of a finished run."""
        out = self.folder / "out"
        subprocess.run(self.command("run", 1, "--out", str(out), "--prepared"), capture_output=True, check=True)
        return out


def known_datasets(data: Path, study: str = "knowledge.toml") -> dict[str, dict[str, Any]]:
    """The entries of a study in findings/ by name, with their paths under `data`."""
    entries = tomllib.loads((CHECKOUT / "findings" / study).read_text())["datasets"]
    return {
        entry.get("name", Path(entry["path"]).name.split(".")[0]): {
            **entry,
            "path": str(data.resolve() / entry["path"]),
        }
        for entry in entries
    }


def peak_bytes(pid: int) -> int:
    found = re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0


def watch_trainers(pid: int) -> int:
    """The most resident memory that any trainer of this process has, until the process is gone. Linux only."""
    peak = 0
    while psutil.pid_exists(pid):
        with suppress(OSError, psutil.Error):  # A process may end while it is being read.
            trainers = [child for child in psutil.Process(pid).children() if "trainer" in child.cmdline()]
            peak = max([peak, *(peak_bytes(trainer.pid) for trainer in trainers)])
        time.sleep(0.2)
    return peak


def watch_status(binary: Path, pid: int, log: Path, start: float) -> list[tuple[float, float]]:
    """The promised ends of the run that writes this log, until its process is gone."""
    promised_ends = []
    while psutil.pid_exists(pid):
        if found := re.search(r"watch it at (\S+)", log.read_text()):
            asked = subprocess.run([binary, "status", "--json", "--coordinator", found[1]], capture_output=True)
            # The run may have just ended.
            for study in json.loads(asked.stdout)["studies"] if asked.returncode == 0 else []:
                if study["eta_seconds"] is not None:
                    now = time.perf_counter() - start
                    promised_ends.append((now, now + study["eta_seconds"]))
        time.sleep(1)
    return promised_ends


def cost_of(*command: str | Path) -> tuple[float, int]:
    """The CPU seconds of a command with its children, and the peak bytes of the largest of them."""
    # A child starts with its parent's peak, so GNU time stands between this process and the command.
    done = subprocess.run(["/usr/bin/time", "--format", "%U %S %M", *command], capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    user, system, kilobytes = done.stderr.splitlines()[-1].split()
    return float(user) + float(system), int(kilobytes) * 1024
