"""Becomes one service of the Compose file, or its health check, as a plain process.

python3 compose_service.py CONFIG.json SERVICE run|health, where CONFIG.json is from `docker-compose config`.
"""

import json
import os
import sys
from pathlib import Path

# Those of the Dockerfile, and of the Postgres image once it has made its database.
ENTRYPOINTS = {"postgres": ["postgres"]}
DEFAULT_ENTRYPOINT = ["coppice"]


def main() -> None:
    config, name, action = sys.argv[1:]
    service = json.loads(Path(config).read_text())["services"][name]
    if action == "health":
        command = service["healthcheck"]["test"][1:]
    else:
        entrypoint = service.get("entrypoint") or ENTRYPOINTS.get(name, DEFAULT_ENTRYPOINT)
        command = entrypoint + (service.get("command") or [])
    os.execvpe(command[0], command, os.environ | service["environment"])


if __name__ == "__main__":
    main()
