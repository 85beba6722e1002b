"""A profile on disk, and what can be asked of it."""

import functools
import io
import json
import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._command import Error, PathLike, run
from ._notebook import profile_html

if TYPE_CHECKING:
    import pyarrow

_SLOWER_THAN_ALLOWED = 3
_ARROW_TYPES = {"boolean": "bool", "integer": "int64", "real": "float64", "text": "string"}
# Addresses and ids use all 64 bits. All else is signed, so that a difference can be negative.
_UNSIGNED_COLUMNS = {"address", "node"}


@functools.cache
def _columns_of_tables() -> dict[str, list[dict[str, str]]]:
    tables: dict[str, list[dict[str, str]]] = json.loads(
        run("export", "--format=schema", os.devnull).stdout
    )
    return tables


def _arrow_schema(name: str) -> "pyarrow.Schema":
    import pyarrow

    return pyarrow.schema(
        pyarrow.field(
            column["name"],
            "uint64"
            if column["name"] in _UNSIGNED_COLUMNS and column["type"] == "integer"
            else _ARROW_TYPES[column["type"]],
            metadata={"unit": column["unit"], "meaning": column["meaning"]},
        )
        for column in _columns_of_tables()[name]
    )


class Profile:
    """What `warpglass.profile()` has recorded, or `warpglass.open()` has opened."""

    def __init__(self, path: PathLike | None = None) -> None:
        self._path = None if path is None else Path(path).absolute()
        self._why_missing = "the profile is there only once its block has ended"

    @property
    def path(self) -> Path:
        """The profile's folder, which the `warpglass` command reads too."""
        if self._path is None:
            raise Error(self._why_missing)
        return self._path

    @property
    def table_names(self) -> list[str]:
        return list(_columns_of_tables())

    def _lines_of(self, table: str) -> bytes:
        return run("export", "--format=jsonl", f"--table={table}", self.path).stdout

    def rows(self, table: str) -> list[dict[str, Any]]:
        """A table as plain dictionaries. An unknown value is None."""
        return [json.loads(line) for line in self._lines_of(table).splitlines()]

    def table(self, name: str) -> "pyarrow.Table":
        """A table with its declared types. Each field has its unit and meaning as metadata."""
        import pyarrow.json

        lines = self._lines_of(name)
        schema = _arrow_schema(name)
        if not lines:
            return schema.empty_table()
        options = pyarrow.json.ParseOptions(explicit_schema=schema)
        return pyarrow.json.read_json(io.BytesIO(lines), parse_options=options).cast(schema)

    @property
    def advice(self) -> list[dict[str, Any]]:
        """The rows of that table. The change that saves the most time comes first."""
        return self.rows("advice")

    def report(self) -> str:
        """The text of `warpglass report`."""
        return os.fsdecode(run("report", self.path).stdout)

    def diff(self, old: "Profile | PathLike") -> str:
        """The text of `warpglass diff`, from `old` to this one."""
        return os.fsdecode(run("diff", _path_of(old), self.path).stdout)

    def assert_not_slower_than(self, old: "Profile | PathLike", percent: float = 5) -> None:
        """Raises AssertionError if a step, the run or a kernel has grown by more, beyond noise."""
        __tracebackhide__ = True  # for pytest
        arguments = "diff", f"--fail-above={percent:f}", _path_of(old), self.path
        ran = run(*arguments, allowed=(0, _SLOWER_THAN_ALLOWED))
        if ran.returncode != 0:
            raise AssertionError(os.fsdecode(ran.stderr + ran.stdout))

    def save(self, path: PathLike) -> None:
        """Copies the profile to a new folder, or writes the viewer's page if it ends in .html."""
        target = Path(path).absolute()
        if target.suffix == ".html":
            run("view", "-o", target, self.path)
        else:
            shutil.copytree(self.path, target, ignore=shutil.ignore_patterns(".*"))

    def __str__(self) -> str:
        return repr(self) if self._path is None else self.report()

    def __repr__(self) -> str:
        return f"<warpglass.Profile {self._path or self._why_missing}>"

    def _repr_html_(self) -> str | None:
        if self._path is None:
            return None
        page = run("view", "-o", "-", self.path).stdout.decode()
        return profile_html(self.advice, self.rows("losses"), page)


def _path_of(profile: Profile | PathLike) -> Path:
    return profile.path if isinstance(profile, Profile) else Path(profile).absolute()


def open(path: PathLike) -> Profile:
    """Opens a profile, or Nsight Compute's output. Raises Error if it is neither."""
    profile = Profile(path)
    profile.rows("processes")
    return profile
