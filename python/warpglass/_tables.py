"""The declared tables, as Arrow has them."""

import functools
import io
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from ._command import Error, run

if TYPE_CHECKING:
    import pyarrow

_ARROW_TYPES = {"boolean": "bool", "integer": "int64", "real": "float64", "text": "string"}
# Addresses and ids use all 64 bits. All else is signed, so that a difference can be negative.
_UNSIGNED_COLUMNS = {"address", "node"}


@functools.cache
def columns_of_tables() -> dict[str, list[dict[str, str]]]:
    tables: dict[str, list[dict[str, str]]] = json.loads(
        run("export", "--format=schema", os.devnull).stdout
    )
    return tables


def arrow_schema(name: str) -> "pyarrow.Schema":
    import pyarrow

    if name not in columns_of_tables():
        raise Error(f"there is no table named {name!r}. `table_names` lists them.")
    return pyarrow.schema(
        pyarrow.field(
            column["name"],
            "uint64"
            if column["name"] in _UNSIGNED_COLUMNS and column["type"] == "integer"
            else _ARROW_TYPES[column["type"]],
            metadata={"unit": column["unit"], "meaning": column["meaning"]},
        )
        for column in columns_of_tables()[name]
    )


def lines_of(profile: Path, table: str, *flags: str) -> bytes:
    return run("export", "--format=jsonl", f"--table={table}", *flags, profile).stdout


def read_table(profile: Path, name: str, *flags: str) -> "pyarrow.Table":
    import pyarrow.json

    lines = lines_of(profile, name, *flags)
    schema = arrow_schema(name)
    if not lines:
        return schema.empty_table()
    options = pyarrow.json.ParseOptions(explicit_schema=schema)
    return pyarrow.json.read_json(io.BytesIO(lines), parse_options=options).cast(schema)
