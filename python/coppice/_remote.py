"""Studies on a lab's coordinator."""

from __future__ import annotations

import json
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coppice._command import CoppiceError, InputError, call
from coppice._inputs import Data, Dataset, StrPath
from coppice._study import Study, load, study_path

if TYPE_CHECKING:
    import pandas as pd

# How long `watch` and `wait` bear with a coordinator that does not answer, as during its restart.
_OUTAGE_SECONDS = 900


def connect(
    url: str | None = None,
    *,
    token: str | None = None,
    token_file: StrPath | None = None,
    tls_ca: StrPath | None = None,
) -> Coordinator:
    """A coordinator that has answered. What is not given comes from `COPPICE_COORDINATOR`, `COPPICE_TOKEN` and
    `COPPICE_TLS_CA`. Your own coordinator on this machine needs no token."""
    if token is not None and token_file is not None:
        raise InputError("give either `token` or `token_file`")
    files = {"--token-file": token_file, "--tls-ca": tls_ca}
    flags = [f"{flag}={Path(path).expanduser().absolute()}" for flag, path in files.items() if path is not None]
    if url is not None:
        flags.append(f"--coordinator={url}")
    coordinator = Coordinator(tuple(flags), {} if token is None else {"COPPICE_TOKEN": token})
    coordinator.status()
    return coordinator


@dataclass(frozen=True)
class Coordinator:
    """Made by `connect`."""

    _flags: tuple[str, ...]
    # It holds the token, which must show neither in a notebook nor in the process list.
    _environment: Mapping[str, str] = field(repr=False)

    def _call(self, command: str, flags: Sequence[str] = (), *operands: str, quiet: bool = True) -> str:
        return call([command, *flags, *self._flags, "--", *operands], quiet=quiet, environment=self._environment)

    def status(self) -> dict[str, Any]:
        """The status document: every study and every worker."""
        document: dict[str, Any] = json.loads(self._call("status", ["--json"]))
        return document

    def studies(self) -> pd.DataFrame:
        """A row for each study, as `coppice list` shows them."""
        import pandas as pd

        times = ["submitted_at", "finished_at"]
        columns = ["name", "owner", "state", *times, "priority", "results_done", "results_total", "cpu_hours"]
        table = pd.DataFrame(self.status()["studies"], columns=columns)
        for column in times:
            table[column] = pd.to_datetime(table[column], utc=True)
        return table

    def study(self, name: str) -> RemoteStudy:
        """A study that has been submitted, by anyone."""
        study = RemoteStudy(self, name)
        study.status()
        return study

    def submit(
        self,
        datasets: Data | Dataset | Sequence[StrPath | Dataset] | Mapping[str, Data | Dataset],
        *,
        name: str,
        target: str | None = None,
        priority: int | None = None,
        quiet: bool = False,
        **settings: Any,
    ) -> RemoteStudy:
        """Uploads a study and returns at once. `datasets`, `target` and `settings` are as for `coppice.run`."""
        flags = [f"--name={name}", *([] if priority is None else [f"--priority={priority}"])]
        with tempfile.TemporaryDirectory(prefix="coppice-") as inputs:
            self._call("submit", flags, str(study_path(datasets, Path(inputs), target, settings)), quiet=quiet)
        return RemoteStudy(self, name)


@dataclass(frozen=True)
class RemoteStudy:
    """A study on a coordinator. It goes on there whatever becomes of this process."""

    coordinator: Coordinator
    name: str

    def status(self) -> dict[str, Any]:
        """Its part of the status document."""
        status: dict[str, Any] = json.loads(self.coordinator._call("status", ["--json"], self.name))["studies"][0]
        return status

    def watch(self, *, every: float = 2.0, timeout: float | None = None) -> Iterator[dict[str, Any]]:
        """Yields its status every `every` seconds, the last time when it has finished or is cancelled.

        It raises `TimeoutError` if that takes over `timeout` seconds.
        """
        began = answered = time.monotonic()
        while True:
            try:
                status = self.status()
            except CoppiceError as error:
                if isinstance(error, InputError) or time.monotonic() - answered > _OUTAGE_SECONDS:
                    raise
            else:
                yield status
                if status["state"] in ("finished", "cancelled"):
                    return
                answered = time.monotonic()
            left = every if timeout is None else began + timeout - time.monotonic()
            if timeout is not None and left <= 0:
                raise TimeoutError(f"the study {self.name!r} has not finished in {timeout} seconds, and goes on")
            time.sleep(min(every, left))

    def wait(self, *, timeout: float | None = None, quiet: bool = False) -> RemoteStudy:
        """Returns when it has finished. It raises `CoppiceError` if it is cancelled, or if any of it failed."""
        shown = None
        for status in self.watch(timeout=timeout):
            # A line for each whole percent or change of state keeps a long wait readable.
            step = (int(100 * status["work_done"]), status["state"], status["stalled"] is None)
            if not quiet and step != shown:
                shown = step
                sys.stderr.write(_progress(status) + "\n")
        problem = _problem(status)
        if problem is not None:
            raise CoppiceError(f"the study {self.name!r} {problem}\n`results()` still gives what it recorded")
        return self

    def results(self) -> pd.DataFrame:
        """The results recorded so far. It needs no analysis, so it is quick."""
        with tempfile.TemporaryDirectory(prefix="coppice-") as folder:
            self.coordinator._call("export", [f"--out={folder}", "--results-only"], self.name)
            return load(folder).results

    def fetch(self, out: StrPath) -> Study:
        """Writes its output folder. An unfinished study is analysed as far as it has come."""
        folder = Path(out).expanduser().absolute()
        self.coordinator._call("export", [f"--out={folder}"], self.name)
        return load(folder)

    def pause(self) -> None:
        self.coordinator._call("pause", (), self.name)

    def resume(self) -> None:
        self.coordinator._call("resume", (), self.name)

    def cancel(self) -> None:
        self.coordinator._call("cancel", (), self.name)

    def retry(self) -> None:
        self.coordinator._call("retry", (), self.name)


def _progress(status: Mapping[str, Any]) -> str:
    line = f"{int(100 * status['work_done']):3}%  {status['results_done']:,} of {status['results_total']:,} results"
    if status["stalled"] is not None:
        return f"{line}; {status['stalled']}"
    return f"{line}, about {status['eta_seconds']:,.0f} s left" if status["eta_seconds"] else line


def _problem(status: Mapping[str, Any]) -> str | None:
    if status["state"] == "cancelled":
        return "was cancelled"
    if status["jobs"]["failed"]:
        causes = (f"\n  {group['cause']}: {group['example']}\n  {group['cure']}" for group in status["failure_groups"])
        return f"has failed jobs:{''.join(causes)}"
    return None if status["analysis_error"] is None else f"was not analysed: {status['analysis_error']}"
