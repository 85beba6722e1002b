"""Jobs in other engines. The ranks are copies of real recordings."""

import re

import pytest
import warpglass
from conftest import BUILD, ROOT, run

distributed = pytest.importorskip("distributed")
duckdb = pytest.importorskip("duckdb")

RECORDINGS = ROOT / "tests/python/recordings"
RANKS = 3


@pytest.fixture(scope="module")
def client():
    with distributed.Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        yield client


def make_job(folder, launches):
    """Its ranks differ, since each is of another program."""
    (folder / "real.wgp").mkdir()
    for name in "none", "needless_syncs", "launch_bound":
        file = next((RECORDINGS / f"{name}.wgp").glob("*.wgc"))
        (folder / f"real.wgp/{name}.wgc").write_bytes(file.read_bytes())
    maker = BUILD / "bin/large_timeline"
    run(maker, folder / "job.wgp", str(RANKS), folder / "real.wgp", str(launches))
    return warpglass.open(folder / "job.wgp")


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return make_job(tmp_path_factory.mktemp("job"), 0)


def test_dask_duckdb_and_the_report_give_the_same_totals(job, client, tmp_path):
    kernels = job.rows("kernel_times")
    by_kernel = {row["kernel"]: (row["launches"], row["total_ns"]) for row in kernels}
    by_rank = {row["rank"]: row["kernel_ns"] for row in job.rows("processes")}
    assert len(set(by_rank.values())) == RANKS
    launches = sum(count for count, _ in by_kernel.values())
    assert f"{launches:,} launches of {len(by_kernel)} kernels" in re.sub(r"\s+", " ", job.report())

    frame = job.to_dask("launches")
    assert frame.npartitions == RANKS
    sums = frame.groupby("kernel").duration_ns.agg(["count", "sum"]).compute()
    assert {kernel: (count, ns) for kernel, count, ns in sums.itertuples()} == by_kernel
    assert job.to_dask("kernel_times").groupby("rank").total_ns.sum().compute().to_dict() == by_rank

    job.to_parquet(tmp_path / "tables", client=client)
    query = "select {} from read_parquet(?, hive_partitioning = true) group by all"

    def select(columns, table):
        files = f"{tmp_path}/tables/{table}/*/*.parquet"
        return duckdb.execute(query.format(columns), [files]).fetchall()

    rows = select("kernel, count(*), sum(duration_ns)", "launches")
    assert {kernel: (count, ns) for kernel, count, ns in rows} == by_kernel
    assert dict(select("rank, sum(total_ns)", "kernel_times")) == by_rank
    assert set(select("rank, min(place)", "advice")) >= {(1, 1), (2, 1)}
    assert {"place", "rank"} <= set(job.to_dask("advice").columns)
    starts = select("process, min(start_ns)", "processes")
    assert dict(starts) == {row["process"]: row["start_ns"] for row in job.rows("processes")}


def test_parquet_files_have_the_declared_schema(tmp_path):
    import pyarrow.parquet

    profile = warpglass.open(RECORDINGS / "none.wgp")
    assert profile.ranks == [None]
    profile.to_parquet(tmp_path / "tables")
    for name in "launches", "intervals", "operators", "allocations", "memory_lines":
        written = pyarrow.parquet.read_table(tmp_path / "tables" / name / "part.parquet")
        assert written.equals(profile.table(name))
        assert [field.metadata for field in written.schema] == [
            field.metadata for field in profile.table(name).schema
        ]
    assert not (tmp_path / "tables/verdicts").exists()


def test_parquet_goes_only_where_it_overwrites_nothing(job, tmp_path):
    (tmp_path / "mine.txt").write_text("kept")
    with pytest.raises(warpglass.Error, match="new or an empty folder"):
        job.to_parquet(tmp_path)
    with pytest.raises(warpglass.Error, match="inside the profile"):
        job.to_parquet(job.path / "tables")
    with pytest.raises(warpglass.Error, match="no table named 'lunches'"):
        job.to_parquet(tmp_path / "tables", ["lunches"])
    assert [each.name for each in tmp_path.iterdir()] == ["mine.txt"]


def test_a_cluster_makes_the_summaries_that_a_report_then_uses(client, tmp_path):
    job = make_job(tmp_path, 80_000)
    expected = job.report()
    for summary in job.path.glob("*.wgr"):
        summary.unlink()
    job.summarize(client)
    made = {summary.name: summary.stat().st_ino for summary in job.path.glob("*.wgr")}
    assert sorted(made) == [f"rank-{rank}.wgr" for rank in range(RANKS)]
    assert job.report() == expected
    assert made == {name: (job.path / name).stat().st_ino for name in made}
