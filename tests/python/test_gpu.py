"""The module and `record --python` with PyTorch on a real GPU."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import warpglass
from conftest import COMMAND, PROGRAMS, by, line_of, run
from planted import FAULTS, check_cured, check_fault

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
sys.path.insert(0, str(PROGRAMS))


def profile_of_fault(fault, folder):
    import faults

    step = faults.training(fault)
    with warpglass.profile(folder / f"{fault}.wgp", skip=10, steps=3) as profile:
        for _ in range(13):
            step()
            profile.step()
    return profile


def test_each_planted_fault_comes_first_with_its_line(tmp_path):
    profiles = {fault: profile_of_fault(fault, tmp_path) for fault in ["none", *FAULTS]}
    for fault in FAULTS:
        check_fault(profiles[fault], fault)
    check_cured(profiles["none"])


def test_record_needs_no_edit_and_knows_the_peak(record):
    profile, printed = record(["record", "--python"], PROGRAMS / "faults.py")
    assert by(profile.rows("memory_peaks"), "allocator")["pytorch"]["allocated_bytes"] == int(
        printed
    )
    assert all(
        row["blocks"] for row in profile.rows("memory_lines") if row["allocator"] == "pytorch"
    )
    assert [row["found_by"] for row in profile.rows("steps")] == ["optimizer"] * 12
    assert profile.rows("losses") == []


def products():
    left = torch.randn(4096, 4096, device="cuda", dtype=torch.bfloat16)
    return lambda: [(left @ left).relu() for _ in range(4)][-1]


def test_counters_come_from_kernels_that_were_loaded_before():
    work = products()
    before = work()
    for _ in range(2):
        with warpglass.profile(counters=True) as profile:
            after = work()
        assert torch.equal(before, after)
        assert by(profile.rows("operators"), "operator")["aten::mm"]["calls"] == 4
        assert any(row["verdict"].startswith("compute") for row in profile.rows("verdicts")), (
            profile
        )
        assert {row["outcome"] for row in profile.rows("replays")} == {"equal"}


def test_it_takes_turns_with_torch_profiler():
    work = products()
    work()
    for _ in range(3):
        with warpglass.profile() as ours:
            work()
        with torch.profiler.profile() as theirs:
            work()
            with pytest.raises(warpglass.Error, match="torch.profiler is running"):
                warpglass.profile().__enter__()
            torch.cuda.synchronize()
        their_us = next(
            each for each in theirs.key_averages() if each.key == "aten::mm"
        ).self_device_time_total
        our_ns = by(ours.rows("operators"), "operator")["aten::mm"]["gpu_ns"]
        assert our_ns == pytest.approx(1e3 * their_us, rel=0.2)
        assert ours.rows("processes")[0]["end_ns"] < 10e9 and ours.rows("losses") == []


def test_a_graph_that_was_captured_earlier_keeps_its_operators(tmp_path):
    work = products()
    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    with warpglass.profile(tmp_path / "graph.wgp") as profile:
        for _ in range(5):
            with torch.cuda.nvtx.range("token"):
                graph.replay()
    assert {row["operator"]: row["calls"] for row in profile.rows("operators")} == {
        "aten::mm": 20,
        "aten::clamp_min": 20,
    }
    assert [row["function"] for row in profile.rows("python_lines")] == [
        "products.<locals>.<lambda>"
    ]
    assert [row["found_by"] for row in profile.rows("steps")] == ["repetition"] * 5
    assert by(profile.rows("nvtx_ranges"), "name")["token"]["count"] == 5


def gate(x):
    y = x.sigmoid()
    return (y * x).square()


def test_compiled_kernels_belong_to_the_lines_that_they_fuse(tmp_path):
    x = torch.randn(1024, 4096, device="cuda", requires_grad=True)
    compiled = torch.compile(gate)
    with warpglass.profile(tmp_path / "compiled.wgp", skip=1) as profile:
        for _ in range(3):
            compiled(x).backward(x)
            profile.step()
    first = gate.__code__.co_firstlineno
    fused = [row for row in profile.rows("operators") if row["class"] == "compiled"]
    assert sorted(row["backward_ns"] > 0 for row in fused) == [False, True]
    for row in fused:
        assert row["fuses"] == f"test_gpu.py:{first + 1}, test_gpu.py:{first + 2}"
        assert row["line"] in (first + 1, first + 2) and "f32[1024,4096]" in row["inputs"]


def test_triton_launches_have_their_configurations_and_can_be_explained(tmp_path):
    import tuned

    source, sums = torch.ones(8192, 1024, device="cuda"), torch.empty(8192, device="cuda")
    with warpglass.profile() as profile:
        tuned.launch(source, sums)
    rows = [row for row in profile.rows("operators") if row["operator"].startswith("row_sums")]
    assert {(row["operator"].split(",")[0], row["autotuning"]) for row in rows} == {
        ("row_sums[ROWS=1", True),
        ("row_sums[ROWS=512", True),
        ("row_sums[ROWS=1", False),
    }
    assert {(row["inputs"], row["line"]) for row in rows} == {
        ("f32[8192,1024], f32[8192]", line_of("tuned.py", "launch"))
    }

    explained = warpglass.explain(lambda: tuned.launch(source, sums), path=tmp_path / "triton.wgp")
    assert [(row["kernel"], row["outcome"]) for row in explained.rows("replays")] == [
        ("row_sums", "equal")
    ]
    hottest = explained.rows("source_lines")[0]
    assert (os.path.basename(hottest["file"]), hottest["line"]) == (
        "tuned.py",
        line_of("tuned.py", "sums"),
    )


def test_no_mode_sways_an_autotuner(tmp_path):
    def trials(mode):
        record = [*COMMAND, "record", mode, "--kernel=row_sums|triton", "-o", tmp_path / mode, "--"]
        cache = tmp_path / f"cache{mode}"
        caches = {
            "TORCHINDUCTOR_CACHE_DIR": str(cache),
            "TRITON_CACHE_DIR": str(cache),
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
        }
        printed = run(
            *(record if mode else []), sys.executable, PROGRAMS / "tuned.py", env=caches
        ).stdout
        choices = [*cache.rglob("*.best_config"), *cache.rglob("*.autotune.json")]
        return json.loads(printed), len(choices)

    modes = "--timeline", "--calls", "--counters", "--samples", "--probe=instructions"
    with ThreadPoolExecutor(1 + len(modes)) as pool:
        (plain, plain_choices), *recorded = pool.map(trials, ["", *modes])
    print(plain, recorded)
    assert plain_choices == 2
    for times, choices in recorded:
        # Those are Triton's. torch.compile's short trials mostly time the host, which is slower.
        assert times[0] == pytest.approx(plain[0], rel=0.25)
        assert times[1] == pytest.approx(plain[1], rel=0.05) and choices == 0
    traced = warpglass.open(tmp_path / "--calls").rows("launches")
    assert sorted(row["kernel"][:8] for row in traced) == ["row_sums", "triton_p"]


def test_cupy_and_jax_have_lines(record):
    pytest.importorskip("cupy")
    profile, _ = record(["record", "--python"], PROGRAMS / "others.py")
    lines = {row["line"] for row in profile.rows("python_lines")}
    assert lines >= {line_of("others.py", "cupy"), line_of("others.py", "jax")}
    assert (
        by(profile.rows("memory_lines"), "line")[line_of("others.py", "allocates")]["bytes"]
        >= 1 << 27
    )


def test_a_sweep_gives_one_table():
    def prepare(size, dtype):
        x = torch.ones(size, dtype=dtype, device="cuda")
        return lambda: x.add_(1)

    table = warpglass.sweep(prepare, size=[1 << 26, 1 << 28], dtype=[torch.float16, torch.float32])
    assert table.column("dtype").to_pylist() == ["torch.float16", "torch.float32"] * 2
    assert table.column("launches").to_pylist() == [1] * 4
    times = table.column("gpu_ns").to_pylist()
    assert times[3] / times[0] == pytest.approx(8, rel=0.3)


def test_a_triton_kernel_can_name_its_phases(record):
    flags = ["record", "--phases", "--kernel", "^normalise$"]
    profile, _ = record(flags, PROGRAMS / "named_regions.py")
    assert "loop 1 / softmax: wait at a barrier" in [row["phase"] for row in profile.rows("phases")]
