"""Turning DataFrames and settings into the files that the command reads."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from coppice._command import InputError

# pandas is imported only where it is used, so that `import coppice` is quick.
if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


class ArrowTable(Protocol):
    """A table of polars, pyarrow or any other library that speaks Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


StrPath: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = "pd.DataFrame | ArrowTable | StrPath"


class Dataset:
    """A DataFrame or a path, with any keys of a `[[datasets]]` entry: `Dataset(frame, target="y", drop=["id"])`."""

    def __init__(self, data: Data, **settings: Any) -> None:
        self.data = data
        self.settings = settings


def is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def as_file(data: Data, spare: Path) -> Path:
    """The absolute path of `data`. A DataFrame is written to `spare`, without its index."""
    if isinstance(data, str | os.PathLike):
        return Path(data).expanduser().absolute()

    import pyarrow.parquet

    pyarrow.parquet.write_table(as_arrow(data), spare)
    return spare.absolute()


def as_arrow(data: object) -> pa.Table:
    """A table's columns under their names as text, without any index."""
    import pandas as pd
    import pyarrow as pa

    if isinstance(data, pd.DataFrame):
        table = pa.table([_storable(column) for _, column in data.items()], names=[str(name) for name in data.columns])
    elif hasattr(data, "__arrow_c_stream__"):
        # Not every release of pyarrow can write the views that polars would stream.
        table = data.to_arrow() if hasattr(data, "to_arrow") else pa.table(data)
    else:
        raise InputError(f"a dataset must be a pandas, polars or Arrow table, or a path, not {type(data).__name__}")
    repeated = [name for name, count in Counter(table.column_names).items() if count > 1]
    if repeated:
        raise InputError(f"two columns are named {repeated[0]!r}; rename one")
    return table


def reading_keys(data: Data) -> dict[str, Any]:
    """A DataFrame is read as its CSV would be, so its text may hold numbers, dates or words for a missing value."""
    return {} if is_path(data) else {"parse_text": True}


def as_flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        if name == "header" and isinstance(value, bool):
            # The one flag that takes true or false.
            yield f"{flag}={str(value).lower()}"
        elif value is True:
            yield flag
        elif value is not None and value is not False:
            yield from (f"{flag}={item}" for item in (value if isinstance(value, list | tuple) else [value]))


def _storable(column: pd.Series[Any]) -> pa.Array:
    """Parquet has no sparse or mixed columns, and would store `pd.cut`'s intervals and periods as records."""
    import numpy as np
    import pandas as pd
    import pyarrow as pa

    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pa.array(column.to_numpy(), from_pandas=True)
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    values = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    if pd.api.types.infer_dtype(values) in {"mixed", "mixed-integer", "interval", "period"}:
        column = column.astype(object).map(str, na_action="ignore")
    return pa.array(column, from_pandas=True)


def study_file(settings: Mapping[str, Any]) -> str:
    """The TOML of a study, with one key a line, so that the line which an error quotes is short."""
    lines = _pairs({key: value for key, value in settings.items() if not _is_table(key, value)})
    for key, value in settings.items():
        if key == "datasets":
            for entry in value:
                lines += ["", "[[datasets]]", *_pairs(entry)]
        elif _is_table(key, value):
            lines += ["", f"[{_key(key)}]", *_pairs(value)]
    return "\n".join(lines) + "\n"


def _is_table(key: str, value: object) -> bool:
    return key == "datasets" or isinstance(value, Mapping)


def _pairs(table: Mapping[str, Any]) -> list[str]:
    return [f"{_key(key)} = {_value(value)}" for key, value in table.items() if value is not None]


def _key(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else _value(key)


def _value(value: Any) -> str:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, str | os.PathLike):
        # JSON's escapes are TOML's, but it lets DEL through.
        return json.dumps(os.fspath(value), ensure_ascii=False).replace("\x7f", "\\u007f")
    if isinstance(value, Mapping):
        return "{ " + ", ".join(_pairs(value)) + " }"
    if isinstance(value, list | tuple | range):
        return "[" + ", ".join(map(_value, value)) + "]"
    raise InputError(f"{value!r} cannot be a setting; use numbers, strings, lists and dicts")
