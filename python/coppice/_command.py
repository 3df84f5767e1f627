"""Running the binary."""

import contextlib
import functools
import importlib.metadata
import os
import signal
import subprocess
import sys
import sysconfig
import tempfile
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

_BAD_INPUT_STATUS = 2
_SECONDS_TO_STOP = 30


class CoppiceError(RuntimeError):
    """The command failed. The message is its own."""


class InputError(CoppiceError, ValueError):
    """The data or a setting was refused."""


def binary() -> Path:
    """The program that does the work: `COPPICE_BINARY` if that is set, else the one that came with this package."""
    return Path(os.environ.get("COPPICE_BINARY") or _installed_binary())


@functools.cache
def _installed_binary() -> str:
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        listed = [file for file in importlib.metadata.files("coppice") or () if file.parts[-2:] == ("bin", "coppice")]
        # `pip install --target` moves the scripts after it has listed them.
        for path in (*(file.locate() for file in listed), Path(__file__).parents[1] / "bin" / "coppice"):
            if Path(path).is_file():
                return os.path.abspath(path)
    return os.path.join(sysconfig.get_path("scripts"), "coppice")


def start(
    arguments: Sequence[str], environment: Mapping[str, str] | None = None, **pipes: Any
) -> subprocess.Popen[Any]:
    variables = {"COPPICE_PYTHON": sys.executable, **os.environ, **(environment or {})}
    try:
        return subprocess.Popen([binary(), *arguments], env=variables, **pipes)
    except OSError as error:
        raise CoppiceError(f"cannot run {binary()}: {error.strerror}; reinstall, or set COPPICE_BINARY") from error


def call(arguments: Sequence[str], *, quiet: bool, environment: Mapping[str, str] | None = None) -> str:
    """Runs the command and returns its stdout. Progress goes through `sys.stderr`, which a notebook shows."""
    said: deque[str] = deque(maxlen=200)
    with tempfile.TemporaryFile() as stdout:
        pipes = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": subprocess.PIPE}
        process = start(arguments, environment, **pipes, encoding="utf-8", errors="replace")
        with process:
            try:
                for line in process.stderr or ():
                    said.append(line)
                    if not quiet:
                        sys.stderr.write(line)
            except BaseException:
                _stop(process)
                raise
        if process.returncode != 0:
            raise _failure(process.returncode, "".join(said))
        stdout.seek(0)
        return stdout.read().decode()


def _stop(process: "subprocess.Popen[str]") -> None:
    """An interrupted cell must not leave a study training unseen."""
    try:
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=_SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        pass
    finally:
        process.kill()


def _failure(status: int, stderr: str) -> CoppiceError:
    _, found, cause = f"\n{stderr}".partition("\nerror: ")
    message = cause if found else f"coppice ended with status {status}\n{stderr}"
    return (InputError if status == _BAD_INPUT_STATUS else CoppiceError)(message.strip())
