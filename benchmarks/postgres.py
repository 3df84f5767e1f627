"""A private Postgres, with its default, durable settings."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def private_postgres(*databases: str) -> Iterator[str]:
    """Yields USER@HOST:PORT. The programs are those in COPPICE_TEST_POSTGRES_BIN."""
    programs = Path(os.environ["COPPICE_TEST_POSTGRES_BIN"])
    user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root.
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program: str, *arguments: str) -> None:
            command = [str(programs / program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "--auth=trust", "--username=benchmark", "--encoding=UTF8", "--no-sync")
        call("pg_ctl", "-w", "-l", "log", "-o", f"-p {port} -h 127.0.0.1 -k {folder}", "start")
        try:
            server = f"benchmark@127.0.0.1:{port}"
            for name in databases:
                create = [str(programs / "createdb"), f"--maintenance-db=postgres://{server}/postgres", name]
                subprocess.run(create, check=True)
            yield server
        finally:
            call("pg_ctl", "-w", "-m", "fast", "stop")
