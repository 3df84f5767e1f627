"""Packs the Python module and a built binary as a wheel, and prints its path.

python3 build_wheel.py BINARY THIRD_PARTY_LICENCES OUT
"""

import base64
import hashlib
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

from requirements import wheel_platform

CHECKOUT = Path(__file__).resolve().parents[2]
BINARY = "coppice/bin/coppice"

METADATA = """\
Metadata-Version: 2.1
Name: coppice
Version: {version}
Summary: Which LightGBM hyperparameters matter, on what data, and what to try first
License: MIT
Requires-Python: >=3.10
Requires-Dist: pandas>=2
Requires-Dist: pyarrow>=14
Provides-Extra: sklearn
Requires-Dist: scikit-learn>=1.6; extra == "sklearn"
Description-Content-Type: text/markdown

{description}"""


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def main() -> None:
    binary, licences, out = map(Path, sys.argv[1:])
    version = subprocess.run([binary, "--version"], check=True, capture_output=True, text=True).stdout.split()[1]
    tag = f"py3-none-{wheel_platform(binary)}"
    info = f"coppice-{version}.dist-info"
    description = (CHECKOUT / "docs" / "python.md").read_text(encoding="utf-8")

    sources = sorted(path for path in (CHECKOUT / "python" / "coppice").iterdir() if path.suffix in {".py", ".typed"})
    files = {f"coppice/{path.name}": path.read_bytes() for path in sources}
    files[BINARY] = binary.read_bytes()
    for path in (CHECKOUT / "LICENSE", CHECKOUT / "NOTICE.md", licences):
        files[f"{info}/licenses/{path.name}"] = path.read_bytes()
    files[f"{info}/METADATA"] = METADATA.format(version=version, description=description).encode()
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: coppice\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    files[f"{info}/entry_points.txt"] = b"[console_scripts]\ncoppice = coppice.__main__:main\n"
    files[f"{info}/RECORD"] = ("".join(record_line(*file) for file in files.items()) + f"{info}/RECORD,,\n").encode()

    out.mkdir(parents=True, exist_ok=True)
    path = out / f"coppice-{version}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | (0o755 if name == BINARY else 0o644)) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    print(path)


if __name__ == "__main__":
    main()
