"""The module on profiles that test_gpu.py and bench/python/attribution.py recorded on a GPU."""

import html
import os
import re
import sqlite3
from collections import Counter

import pytest
import warpglass
from conftest import COMMAND, HERE, ROOT, by, line_of, run
from planted import FAULTS, check_cured, check_fault


def recording(name):
    return warpglass.open(HERE / "recordings" / f"{name}.wgp")


@pytest.mark.parametrize("fault", FAULTS)
def test_each_planted_fault_comes_first_with_its_line(fault):
    check_fault(recording(fault), fault)


def test_the_cured_script_has_no_fault():
    check_cured(recording("none"))


@pytest.mark.parametrize("fault", FAULTS[:6])
def test_a_saving_is_near_what_the_cure_saved(fault):
    def step_ns(name):
        return sorted(row["duration_ns"] for row in recording(name).rows("steps"))[1]

    saved_ns = recording(fault).advice[0]["saved_ns"] / 3
    assert 0.4 < saved_ns / (step_ns(fault) - step_ns("none")) < 1.6


@pytest.mark.parametrize("name", ["llama", "llama_decoding"])
def test_every_way_of_summing_gives_the_kernels_time(name):
    profile = recording(name)
    kernel_ns = sum(row["total_ns"] for row in profile.rows("kernel_times"))
    all_ns = kernel_ns + sum(row["total_ns"] for row in profile.rows("copies"))
    for table in "python_lines", "operators":
        assert sum(row["kernel_ns"] for row in profile.rows(table)) == kernel_ns
    for table in "kernel_classes", "steps":
        assert sum(row["gpu_ns"] for row in profile.rows(table)) == all_ns
    assert profile.rows("host_tree")[0]["gpu_ns"] == all_ns


def test_a_llama_has_the_products_that_its_shape_implies():
    profile = recording("llama")
    steps = profile.rows("steps")
    assert {row["found_by"] for row in steps} == {"optimizer"}
    weights = 8 * (4 * 1024 * 1024 + 3 * 1024 * 2816) + 32000 * 1024
    products = [row for row in profile.rows("operators") if row["operator"] == "aten::mm"]
    flops = sum(row["flops"] * row["calls"] for row in products) / len(steps)
    assert flops == pytest.approx(6 * weights * 4 * 512, rel=1e-4)
    # NVIDIA gives 989 TFLOP/s at 1,830 MHz, and 4.8 TB/s.
    assert products[0]["peak_flops_per_s"] == pytest.approx(989e12 * 1980 / 1830, rel=0.01)
    assert products[0]["peak_bytes_per_s"] == pytest.approx(4.8e12, rel=0.01)
    assert all(0 < row["roof_share"] < 1 for row in profile.rows("operators") if row["flops"])


def test_modules_hold_their_children_and_their_backward_passes():
    modules = by(recording("llama").rows("modules"), "module")
    mlp = modules["LlamaForCausalLM.model.layers.3.mlp"]
    children = [row for name, row in modules.items() if name.startswith(mlp["module"] + ".")]
    assert mlp["class"] == "LlamaMLP" and len(children) == 4
    assert mlp["gpu_ns"] == mlp["self_gpu_ns"] + sum(row["gpu_ns"] for row in children)
    assert mlp["backward_ns"] / mlp["gpu_ns"] == pytest.approx(2 / 3, abs=0.05)


def test_a_causal_attention_counts_half_of_its_scores():
    operators = by(recording("none").rows("operators"), "operator")
    forward = operators["aten::_cudnn_attention_forward"]
    assert forward["flops"] == 2 * 8 * 16 * 1024 * 1024 * 128
    assert operators["aten::_cudnn_attention_backward"]["flops"] == 2.5 * forward["flops"]


def test_the_lines_at_the_peak_add_up_to_it():
    profile = recording("llama")
    [peak] = profile.rows("memory_peaks")
    lines = profile.rows("memory_lines")
    assert sum(row["bytes"] for row in lines) == peak["allocated_bytes"] < peak["reserved_bytes"]
    # The loss keeps its log-probabilities in f32.
    assert any(
        row["function"] == "fixed_cross_entropy" and row["bytes"] >= 4 * 2048 * 32000
        for row in lines
    )
    curve = "Memory allocated by PyTorch"
    values = [row["value"] for row in profile.rows("track_samples") if row["name"] == curve]
    assert max(values) * 2**20 == peak["allocated_bytes"]


def test_steps_are_found_without_an_optimizer_and_between_evaluations():
    assert Counter(row["found_by"] for row in recording("epochs").rows("steps")) == {
        "repetition": 50
    }


def test_graphs_compiled_code_and_tritons_library_have_the_users_lines():
    graph = recording("graph")
    assert Counter(row["found_by"] for row in graph.rows("steps")) == {"repetition": 5}
    assert by(graph.rows("host_tree"), "kind")["range"]["function"] == "token"
    assert by(graph.rows("operators"), "operator")["aten::mm"]["calls"] == 20
    fused = [row["fuses"] for row in recording("compiled").rows("operators") if row["fuses"]]
    assert [text.count("test_gpu.py:") for text in fused] == [2, 2]
    lines = recording("triton").rows("source_lines")
    assert {os.path.basename(row["file"]) for row in lines if row["file"]} == {"tuned.py"}


def test_a_gap_names_the_line_that_waits_for_the_loader():
    longest = recording("starved_loader").rows("idle_gaps")[0]
    assert longest["line"] == line_of("faults.py", "starved_loader")


def test_a_regression_fails_with_its_step_and_operator():
    fast, slow = recording("none"), recording("misaligned_shapes")
    fast.assert_not_slower_than(fast)
    with pytest.raises(AssertionError, match="time of a typical step changed by \\+") as failure:
        slow.assert_not_slower_than(fast.path, percent=20)
    assert re.search(r"Operators in a typical step\n.*\n.*aten::mm", str(failure.value))


def test_runs_of_different_lengths_are_compared_by_their_steps():
    assert "only their steps' times" in recording("llama").diff(recording("none")).replace(
        "\n", " "
    )


def test_each_table_has_the_types_and_values_of_the_sqlite_export(tmp_path):
    profile = recording("triton")
    run(*COMMAND, "export", "--format=sqlite", "-o", tmp_path / "all.sqlite", profile.path)
    database = sqlite3.connect(tmp_path / "all.sqlite")
    for name in "operators", "verdicts", "source_lines", "advice", "modules":
        table = profile.table(name)
        assert [tuple(row.values()) for row in table.to_pylist()] == list(
            database.execute(f"select * from {name}")
        )
    for name in profile.table_names:
        assert profile.table(name).num_columns > 0
    operators = profile.table("operators")
    assert operators.schema.field("gpu_ns").metadata[b"unit"] == b"ns"
    assert operators.to_pandas()["gpu_ns"].dtype == "int64"


def test_a_notebook_gets_the_advice_and_the_viewer_as_text():
    shown = recording("fp32_products")._repr_html_()
    assert f"<b>fp32 products, at faults.py:{line_of('faults.py', 'fp32_products')}" in shown
    assert "<script" not in shown
    assert "<script" in html.unescape(re.search('srcdoc="([^"]*)"', shown)[1])


def test_it_opens_other_profiles_and_saves_copies(tmp_path):
    profile = warpglass.open(ROOT / "examples/recordings/transport.wgp")
    assert "track_particles" in str(profile) and profile.rows("python_lines") == []
    profile.save(tmp_path / "-copy.wgp")
    profile.save(tmp_path / "page.html")
    assert warpglass.open(tmp_path / "-copy.wgp").rows("functions") == profile.rows("functions")
    assert (tmp_path / "page.html").stat().st_size > 10_000
    with pytest.raises(FileExistsError):
        profile.save(tmp_path / "-copy.wgp")


def test_errors_name_their_causes(tmp_path):
    with pytest.raises(warpglass.Error, match="missing.wgp"):
        warpglass.open(tmp_path / "missing.wgp")
    with pytest.raises(warpglass.Error, match="no table named 'operator'"):
        recording("none").table("operator")


def test_explain_gives_one_change_for_all_products_without_tensor_cores():
    profile = recording("explained")
    assert [row["verdict"] for row in profile.rows("verdicts")] == ["compute-bound"] * 3
    assert [(change["kind"], change["line"]) for change in profile.advice] == [("fp32_products", 4)]
