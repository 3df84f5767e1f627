"""A model that one process holds, so that a prediction starts none. See `cli/src/commands/predictor.rs`."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coppice._command import CoppiceError, InputError, start
from coppice._inputs import Data, as_arrow, as_flags, reading_keys

if TYPE_CHECKING:
    import numpy as np


class Predictor:
    """Its process starts with the first question, and ends when this is dropped."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._owner = os.getpid()

    def ask(self, data: Data, options: Mapping[str, Any]) -> tuple[dict[str, np.ndarray[Any, Any]], list[str]]:
        """The columns of numbers that `coppice predict` would write, and its warnings."""
        path, table = (
            (str(Path(data).expanduser().absolute()), b"")
            if isinstance(data, str | os.PathLike)
            else (None, _stream(data))
        )
        request = {"flags": list(as_flags({**reading_keys(data), **options})), "path": path, "bytes": len(table)}
        if self._owner != os.getpid():
            # After a fork, the pipes and the lock are still the parent's.
            self._lock, self._process, self._owner = threading.Lock(), None, os.getpid()
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._start()
            return self._exchange(json.dumps(request).encode() + b"\n" + table)

    def _start(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, contents in self._files.items():
                (Path(folder) / name).write_bytes(contents)
            # In a session of its own, Ctrl-C at the prompt does not reach it.
            self._process = start(
                ["predictor", folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
            )
            weakref.finalize(self, _end, self._process, self._owner)
            try:
                self._exchange(b"")
            except CoppiceError:
                _end(self._process, self._owner)
                raise

    def _exchange(self, request: bytes) -> tuple[dict[str, np.ndarray[Any, Any]], list[str]]:
        import numpy as np

        process = self._process
        assert process is not None and process.stdin is not None and process.stdout is not None
        try:
            process.stdin.write(request)
            process.stdin.flush()
            reply = json.loads(process.stdout.readline())
            numbers = bytearray(process.stdout.read(8 * reply["rows"] * len(reply["names"])))
            columns = np.frombuffer(numbers, dtype="<f8").reshape(len(reply["names"]), reply["rows"])
        except BaseException as error:
            # Half of a reply may be left in the pipe, and would be taken for the next.
            _end(process, self._owner)
            if isinstance(error, OSError | ValueError):
                raise CoppiceError("the process that holds the model ended; it may have run out of memory") from error
            raise
        if reply["error"] is not None:
            raise (InputError if reply["is_bad_input"] else CoppiceError)(reply["error"])
        return dict(zip(reply["names"], columns, strict=True)), reply["warnings"]


def _stream(data: object) -> bytes:
    import pyarrow as pa

    table, sink = as_arrow(data), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def _end(process: subprocess.Popen[bytes], owner: int) -> None:
    if owner == os.getpid():
        process.kill()
        with contextlib.suppress(OSError), process:
            process.wait()
