"""Replays recorded OpenML responses on loopback, and runs a small study of each recorded dataset.

Usage: openml_recorded.py COPPICE FOLDER, where FOLDER holds index.csv and the recordings that it lists.
"""

import csv
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# The target's settings, and the rows and features that the study must find, or else the words of its refusal.
# Several recordings were cut to a few rows, which leaves only one class.
EXPECTED: dict[int, tuple[str, tuple[int, int] | str]] = {
    1: ('task = "multiclass"', "1 distinct value"),
    2: ('task = "multiclass"', "1 distinct value"),
    3: ("filter = true", (3196, 36)),
    61: ('task = "multiclass"', (150, 4)),
    62: ('task = "multiclass"', (101, 16)),
    292: ("", (85, 14)),
    561: ('task = "regression"', (209, 7)),
    1119: ("", (10, 14)),
    1590: ("", (10, 14)),
    40589: ("", "several targets"),
    40675: ("", (163, 9)),
    40945: ("filter = true", "have a missing value"),
    40966: ('task = "multiclass"', "1 distinct value"),
    42074: ("", "names no target"),
    42585: ('task = "multiclass"', (344, 6)),
}
# Leaves small enough for ten rows.
MODELS = "[space]\nmax_depth = [3]\n[fixed]\nmin_data_in_leaf = 1\n"


def serve(folder: Path) -> ThreadingHTTPServer:
    index = csv.DictReader((folder / "index.csv").read_text().splitlines())
    recorded = {row["request_path"]: row for row in index if row["file"].endswith(".gz")}

    class Replay(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            download = re.search(r"/download/(\d+)", self.path)
            row = recorded.get(f"/data/v1/download/{download[1]}" if download else self.path)
            if row is None:
                self.send_error(404)
                return
            body = (folder / row["file"]).read_bytes()
            if not download:
                # Whatever the client does with them, these URLs must not lead off this machine.
                here = f"http://{self.headers['Host']}".encode()
                body = gzip.compress(re.sub(rb"https?:\\?/\\?/[\w.-]+", here, gzip.decompress(body)))
            self.send_response(int(row["http_status"]))
            self.send_header("Content-Encoding", "gzip")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Replay)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def outcome(coppice: str, url: str, dataset_id: int, keys: str) -> tuple[int, int] | str:
    with tempfile.TemporaryDirectory() as scratch:
        study = Path(scratch, "study.toml")
        study.write_text(f'name = "s"\n[[datasets]]\nopenml = {dataset_id}\n{keys}\n{MODELS}')
        environment = os.environ | {"COPPICE_OPENML_URL": url, "COPPICE_OPENML_CACHE": f"{scratch}/cache"}
        command = [coppice, "run", str(study), "--out", f"{scratch}/out", "--slots", "1"]
        result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if result.returncode:
            return result.stderr.strip().splitlines()[-1]
        (row,) = csv.DictReader(Path(scratch, "out/datasets.csv").read_text().splitlines())
        return int(float(row["num_rows"])), int(float(row["num_features"]))


def main(coppice: str, folder: Path) -> int:
    url = f"http://127.0.0.1:{serve(folder).server_port}"
    failures = 0
    for dataset_id, (keys, expected) in EXPECTED.items():
        found = outcome(coppice, url, dataset_id, keys)
        is_right = expected in str(found) if isinstance(expected, str) else found == expected
        failures += not is_right
        print(dataset_id, "ok" if is_right else f"WRONG, expected {expected}:", json.dumps(found))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
