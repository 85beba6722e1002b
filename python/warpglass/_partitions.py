"""A job's tables rank by rank, for engines on many machines. See docs/guides/mpi-slurm.md."""

import functools
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ._command import Error, run
from ._tables import arrow_schema, columns_of_tables, read_table

if TYPE_CHECKING:
    import dask.dataframe
    import distributed
    import pandas
    import pyarrow

Rank = int | None
Item = TypeVar("Item")

_NO_RANK_IN_HIVE = "__HIVE_DEFAULT_PARTITION__"
# It has a row for each call of each traced thread.
_ONLY_BY_NAME = {"timeline"}
# Their own column `rank` is a row's place in a list, and must make way for the job's rank.
_WITH_PLACES = {"advice", "cures"}
# Each task first reads the chunk headers of all ranks, so it should do more than one rank.
_RANKS_IN_SUMMARY_TASK = 16
_BYTES_IN_ROW_GROUP = 32 << 20


def ranks_of(profile: Path) -> list[Rank]:
    names = run("export", "--format=ranks", profile).stdout.split()
    return [None if name == b"none" else int(name) for name in names] or [None]


def _flag_for(rank: Rank) -> str:
    return f"--rank={'none' if rank is None else rank}"


def _for_each(
    work: Callable[[Item], None], items: Sequence[Item], client: "distributed.Client | None"
) -> None:
    if client is not None:
        client.gather(client.map(work, items, pure=False))
        return
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(work, items))


def _with_place(table: "pyarrow.Table", name: str) -> "pyarrow.Table":
    if name not in _WITH_PLACES:
        return table
    names = ["place" if each == "rank" else each for each in table.column_names]
    return table.rename_columns(names)


def _as_partition(table: "pyarrow.Table", name: str, rank: Rank) -> "pandas.DataFrame":
    import pandas
    import pyarrow

    table = _with_place(table, name)
    if "rank" not in table.column_names:
        ranks = pyarrow.repeat(pyarrow.scalar(rank, "int64"), len(table))
        table = table.append_column("rank", ranks)
    return table.to_pandas(types_mapper=pandas.ArrowDtype)


def _read_partition(rank: Rank, profile: Path, name: str) -> "pandas.DataFrame":
    return _as_partition(read_table(profile, name, _flag_for(rank)), name, rank)


def dask_frame(profile: Path, name: str) -> "dask.dataframe.DataFrame":
    import dask.dataframe

    empty = _as_partition(arrow_schema(name).empty_table(), name, None)
    # Dask takes two frames for the same if their arguments are, and a profile may be replaced.
    read = functools.partial(_read_partition, profile=profile, name=name)
    label = f"warpglass-{name}-{os.urandom(8).hex()}"
    return dask.dataframe.from_map(read, ranks_of(profile), meta=empty, label=label)


def _convert(lines: Path, name: str, target: Path, is_job: bool) -> None:
    import pyarrow.json
    import pyarrow.parquet

    def stored(table: "pyarrow.Table") -> "pyarrow.Table":
        if not is_job:
            return table
        table = _with_place(table, name)
        return table.select([each for each in table.column_names if each != "rank"])

    whole = arrow_schema(name)
    batches = pyarrow.json.open_json(
        lines,
        read_options=pyarrow.json.ReadOptions(block_size=_BYTES_IN_ROW_GROUP),
        parse_options=pyarrow.json.ParseOptions(explicit_schema=whole),
    )
    target.parent.mkdir(parents=True, exist_ok=True)
    schema = stored(whole.empty_table()).schema
    with pyarrow.parquet.ParquetWriter(target, schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_table(stored(pyarrow.Table.from_batches([batch])).cast(schema))


def _write_rank(rank: Rank, profile: Path, folder: Path, names: list[str], is_job: bool) -> None:
    partition = f"rank={_NO_RANK_IN_HIVE if rank is None else rank}" if is_job else ""
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
        tables = f"--table={','.join(names)},"
        run("export", "--format=jsonl", tables, _flag_for(rank), "-o", scratch, profile)
        for name in names:
            lines = Path(scratch, f"{name}.jsonl")
            if lines.stat().st_size != 0:
                _convert(lines, name, folder / name / partition / "part.parquet", is_job)


def write_parquet(
    profile: Path, folder: Path, tables: Iterable[str] | None, client: "distributed.Client | None"
) -> None:
    if tables is None:
        tables = (name for name in columns_of_tables() if name not in _ONLY_BY_NAME)
    names = [tables] if isinstance(tables, str) else list(tables)
    for name in names:
        arrow_schema(name)
    if profile.resolve() in (folder.resolve(), *folder.resolve().parents):
        raise Error(f"cannot write {folder}: it is inside the profile")
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise Error(f"cannot write {folder}: it must be a new or an empty folder")
    ranks = ranks_of(profile)
    folder.mkdir(parents=True, exist_ok=True)
    is_job = ranks != [None]
    write = functools.partial(
        _write_rank, profile=profile, folder=folder, names=names, is_job=is_job
    )
    _for_each(write, ranks, client)


def _summarize_ranks(flag: str, profile: Path) -> None:
    run("export", "--format=jsonl", "--table=processes", flag, profile)


def summarize(profile: Path, client: "distributed.Client") -> None:
    ranks = [rank for rank in ranks_of(profile) if rank is not None]
    starts = range(0, len(ranks), _RANKS_IN_SUMMARY_TASK)
    groups = [ranks[start : start + _RANKS_IN_SUMMARY_TASK] for start in starts]
    flags = [f"--rank={group[0]}-{group[-1]}" for group in groups]
    _for_each(functools.partial(_summarize_ranks, profile=profile), flags, client)
