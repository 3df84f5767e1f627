"""Prints the versions of the learners' packages and of the functions named as arguments, as JSON.

It imports none of them, so it is quick, and runs none of a user's code.
"""

from __future__ import annotations

import ast
import hashlib
import json
import os
import sys
from collections.abc import Iterator
from importlib import metadata
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

DISTRIBUTIONS = {
    "xgboost": ["xgboost", "xgboost-cpu", "xgboost-cu12"],
    "catboost": ["catboost"],
    "scikit-learn": ["scikit-learn"],
}


def package_versions() -> dict[str, str]:
    versions: dict[str, str] = {}
    for package, names in DISTRIBUTIONS.items():
        for name in names:
            for distribution in metadata.distributions(name=name):
                versions.setdefault(package, distribution.version)
    return versions


def files_of(module: str) -> Iterator[tuple[str, Path]]:
    """The name and file of each package above a module, and then its own."""
    parts = module.split(".")
    spec = find_spec(parts[0]) if parts[0] not in sys.modules else sys.modules[parts[0]].__spec__
    for depth in range(1, len(parts) + 1):
        if spec is None:
            return
        if spec.has_location and spec.origin:
            yield ".".join(parts[:depth]), Path(spec.origin)
        if depth == len(parts) or spec.submodule_search_locations is None:
            return
        spec = PathFinder.find_spec(parts[depth], list(spec.submodule_search_locations))


def imports_of(module: str, path: Path) -> Iterator[str]:
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_bytes(), str(path))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            yield parent
            yield from (f"{parent}.{alias.name}" for alias in node.names)


def code_version(module: str) -> str:
    """A hash of a module, of the user's modules that it imports, and of the versions of the packages they import."""
    if module not in dict(files_of(module)):
        raise ImportError(f"there is no module {module} in {os.getcwd()} or on PYTHONPATH")
    distributions = metadata.packages_distributions()
    parts: dict[str, str] = {}
    waiting = [module]
    while waiting:
        for name, path in files_of(waiting.pop()):
            top = name.partition(".")[0]
            is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
            if name in parts or top in sys.stdlib_module_names:
                continue
            if is_installed and top in distributions:
                parts[top] = " ".join(sorted({metadata.version(owner) for owner in distributions[top]}))
                continue
            parts[name] = hashlib.sha256(path.read_bytes()).hexdigest()
            if path.suffix == ".py":
                waiting.extend(imports_of(name, path))
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def main() -> None:
    packages = package_versions()
    sys.path.append(os.getcwd())
    try:
        modules = {module: code_version(module) for module in sys.argv[1:]}
    except (ImportError, OSError, SyntaxError) as error:
        sys.exit(f"{type(error).__name__}: {error}")
    print(json.dumps({"packages": packages, "modules": modules}))


if __name__ == "__main__":
    main()
