"""A profile on disk, and what can be asked of it."""

import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _partitions
from ._command import Error, PathLike, run
from ._notebook import profile_html
from ._tables import columns_of_tables, lines_of, read_table

if TYPE_CHECKING:
    import dask.dataframe
    import distributed
    import pyarrow

_SLOWER_THAN_ALLOWED = 3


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
        return list(columns_of_tables())

    @property
    def ranks(self) -> list[int | None]:
        """Those of a job, in order. None stands for the processes outside a job."""
        return _partitions.ranks_of(self.path)

    def rows(self, table: str) -> list[dict[str, Any]]:
        """A table as plain dictionaries. An unknown value is None."""
        return [json.loads(line) for line in lines_of(self.path, table).splitlines()]

    def table(self, name: str) -> "pyarrow.Table":
        """A table with its declared types. Each field has its unit and meaning as metadata."""
        return read_table(self.path, name)

    def to_dask(self, name: str) -> "dask.dataframe.DataFrame":
        """A table with a partition for each rank, and a column `rank`. Workers read the profile."""
        return _partitions.dask_frame(self.path, name)

    def to_parquet(
        self,
        folder: PathLike,
        tables: Iterable[str] | None = None,
        client: "distributed.Client | None" = None,
    ) -> None:
        """Writes FOLDER/TABLE/rank=N/part.parquet, on this machine or on a Dask cluster."""
        _partitions.write_parquet(self.path, Path(folder).absolute(), tables, client)

    def summarize(self, client: "distributed.Client") -> None:
        """Has a Dask cluster make the ranks' summaries, so that a report has only to add them."""
        _partitions.summarize(self.path, client)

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
    _partitions.ranks_of(profile.path)
    return profile
