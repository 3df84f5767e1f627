"""Says what a binary needs of the system that runs it: python3 requirements.py BINARY"""

import platform
import re
import subprocess
import sys
from pathlib import Path

Version = tuple[int, ...]

# The newest libstdc++ symbols that each manylinux policy allows, by the minor version of its glibc.
MANYLINUX_GLIBCXX = {17: (3, 4, 19), 28: (3, 4, 24), 31: (3, 4, 28), 34: (3, 4, 29), 35: (3, 4, 30), 39: (3, 4, 33)}


def newest(binary: Path, library: str) -> Version:
    """The newest version of a library's symbols that the binary uses; empty if it uses none."""
    listing = subprocess.run(["readelf", "--version-info", "--wide", binary], check=True, capture_output=True).stdout
    found = re.findall(rf"Name: {library}_([\d.]+)", listing.decode())
    return max((tuple(map(int, version.split("."))) for version in found), default=())


def wheel_platform(binary: Path) -> str:
    machine = platform.machine()
    if sys.platform == "darwin":
        return f"macosx_{platform.mac_ver()[0].split('.')[0]}_0_{machine}"
    glibc, glibcxx = newest(binary, "GLIBC"), newest(binary, "GLIBCXX")
    policies = [minor for minor, allowed in MANYLINUX_GLIBCXX.items() if glibcxx <= allowed]
    return f"manylinux_2_{max(glibc[1], min(policies))}_{machine}" if glibc and policies else f"linux_{machine}"


def main() -> None:
    binary = Path(sys.argv[1])
    if sys.platform == "darwin":
        print(f"macOS on {platform.machine()}")
    else:
        glibc, glibcxx = (".".join(map(str, newest(binary, library))) for library in ("GLIBC", "GLIBCXX"))
        print(f"Linux on {platform.machine()}, with glibc {glibc} or newer and a libstdc++ that has GLIBCXX_{glibcxx}")


if __name__ == "__main__":
    main()
