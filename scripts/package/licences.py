"""Prints the licence texts of everything that is compiled into the binary."""

import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[2]

Package = dict[str, Any]

LICENCE_FILE = re.compile(r"(licen[cs]e|copying|copyright|notice|unlicense)", re.IGNORECASE)

# We take zstd under its BSD licence, and compile neither SQLCipher nor anything of LZ4 but its library.
NOT_OURS = re.compile(r"zstd/COPYING|sqlcipher/|liblz4/(?!lib/)")

# LightGBM's source tree also holds code that is not compiled in, so its parts are named one by one.
LIGHTGBM_PARTS = {
    "LightGBM": ["LICENSE"],
    "Eigen, in LightGBM": [f"external_libs/eigen/COPYING.{name}" for name in ("README", "MPL2", "BSD", "APACHE")],
    "fmt, in LightGBM": ["external_libs/fmt/LICENSE"],
    "fast_double_parser, in LightGBM": ["external_libs/fast_double_parser/LICENSE.BSL"],
    "nanoarrow, in LightGBM": ["external_libs/nanoarrow/LICENSE.txt", "external_libs/nanoarrow/NOTICE.txt"],
    "json11, in LightGBM": ["src/io/json11.cpp"],
    "yamc, in LightGBM": ["include/LightGBM/utils/yamc/yamc_shared_lock.hpp"],
}


def linked_packages(metadata: dict[str, Any]) -> list[Package]:
    """What the binary depends on, without build tools, macros and tests."""
    packages = {package["id"]: package for package in metadata["packages"]}
    nodes = {node["id"]: node for node in metadata["resolve"]["nodes"]}
    waiting = [key for key in metadata["workspace_members"] if packages[key]["name"] == "coppice"]
    linked = set()
    while waiting:
        key = waiting.pop()
        if key in linked or any("proc-macro" in target["kind"] for target in packages[key]["targets"]):
            continue
        linked.add(key)
        waiting += [dep["pkg"] for dep in nodes[key]["deps"] if any(use["kind"] is None for use in dep["dep_kinds"])]
    return sorted((packages[key] for key in linked if packages[key]["source"]), key=title)


def title(package: Package) -> str:
    return f"{package['name']} {package['version']}"


def licence_files(package: Package) -> Iterator[tuple[str, Path]]:
    folder = Path(package["manifest_path"]).parent
    if package["name"] == "lightgbm3-sys":
        for part, names in LIGHTGBM_PARTS.items():
            yield from ((part, folder / "lightgbm" / name) for name in names)
        return
    for path in sorted(folder.rglob("*")):
        unused = NOT_OURS.match(path.relative_to(folder).as_posix())
        if LICENCE_FILE.match(path.name) and path.is_file() and path.suffix != ".rs" and not unused:
            yield title(package), path


def licence_text(path: Path) -> str:
    text = path.read_text(encoding="utf-8", errors="replace")
    # A source file has its licence in its first comment.
    return (text.partition("*/")[0] if path.suffix in {".cpp", ".hpp"} else text).strip()


def of_checkout() -> str:
    host = re.findall(r"^host: (.+)$", subprocess.check_output(["rustc", "-vV"], text=True), re.MULTILINE)[0]
    command = ["cargo", "metadata", "--locked", "--format-version", "1", "--filter-platform", host]
    users: dict[str, list[str]] = defaultdict(list)
    lines = [
        "Software that is compiled into coppice. The licence texts follow the list, each once.",
        "Where a crate ships no text, that of the licence which it names applies.\n",
        "The Rust standard library: MIT OR Apache-2.0, by The Rust Project Developers",
    ]
    for package in linked_packages(json.loads(subprocess.check_output(command, cwd=CHECKOUT))):
        authors = ", ".join(author.partition(" <")[0] for author in package["authors"])
        lines.append(
            f"{title(package)}: {package['license'] or 'see its text'}" + (f", by {authors}" if authors else "")
        )
        for user, path in licence_files(package):
            users[licence_text(path)].append(user)
    rule = "=" * 100
    lines += [f"\n{rule}\n{', '.join(dict.fromkeys(names))}\n{rule}\n\n{text}" for text, names in users.items()]
    return "\n".join(lines)


if __name__ == "__main__":
    print(of_checkout())
