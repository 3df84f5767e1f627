"""maturin's build backend, which here also finds the tools that pip has fetched, and gathers the licence texts."""

import functools
import importlib.metadata
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import licences
import maturin


def _prepare() -> None:
    if not shutil.which("cargo"):
        raise SystemExit("Building Coppice needs Rust 1.95 or newer. Install it with rustup, and try again.")
    compiler = os.environ.get("CXX", "c++")
    if not shutil.which(compiler.split()[0]):
        raise SystemExit("Building Coppice needs a C++ compiler. Install g++ or clang, and try again.")
    # A target folder that is kept belongs to whoever set it up, and other settings would rebuild LightGBM in it.
    if "COPPICE_BUILD_IS_PREPARED" not in os.environ:
        libclang = importlib.metadata.distribution("libclang").locate_file("clang/native")
        # PyPI's libclang comes without the compiler's own headers, such as stddef.h.
        headers = subprocess.check_output([*compiler.split(), "-print-file-name=include"], text=True).strip()
        os.environ.setdefault("LIBCLANG_PATH", str(libclang))
        os.environ.setdefault("BINDGEN_EXTRA_CLANG_ARGS", f"-isystem {headers}")
        if not shutil.which("make"):
            os.environ.setdefault("CMAKE_GENERATOR", "Ninja")
    Path("THIRD-PARTY-LICENSES.txt").write_text(licences.of_checkout(), encoding="utf-8")


def _prepared(hook: Callable[..., str]) -> Callable[..., str]:
    @functools.wraps(hook)
    def run(*arguments: Any, **settings: Any) -> str:
        _prepare()
        return hook(*arguments, **settings)

    return run


build_wheel = _prepared(maturin.build_wheel)
build_editable = _prepared(maturin.build_editable)
