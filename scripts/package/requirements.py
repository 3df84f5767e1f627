"""Says what a binary needs of the system that runs it: python3 requirements.py BINARY"""

import platform
import re
import subprocess
import sys
from pathlib import Path

Version = tuple[int, ...]


def newest(binary: Path, library: str) -> Version:
    """The newest version of a library's symbols that the binary uses; empty if it uses none."""
    listing = subprocess.run(["readelf", "--version-info", "--wide", binary], check=True, capture_output=True).stdout
    found = re.findall(rf"Name: {library}_([\d.]+)", listing.decode())
    return max((tuple(map(int, version.split("."))) for version in found), default=())


def main() -> None:
    binary = Path(sys.argv[1])
    if sys.platform == "darwin":
        print(f"macOS on {platform.machine()}")
    else:
        glibc, glibcxx = (".".join(map(str, newest(binary, library))) for library in ("GLIBC", "GLIBCXX"))
        print(f"Linux on {platform.machine()}, with glibc {glibc} or newer and a libstdc++ that has GLIBCXX_{glibcxx}")


if __name__ == "__main__":
    main()
