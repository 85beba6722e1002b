"""`record --python`, with real interpreters and a real PyTorch on the fake driver."""

import os
import sys
from pathlib import Path

import pytest
from conftest import BUILD, PROGRAMS, by, line_of, run

pytestmark = pytest.mark.usefixtures("fake_gpu")
# `make test` installs the oldest and the newest beside its own. WARPGLASS_PYTHONS may name more,
# with colons between them.
OTHERS = [
    *map(str, BUILD.glob("tools-python-*/bin/python")),
    *os.environ.get("WARPGLASS_PYTHONS", "").split(":"),
]
each_python = pytest.mark.parametrize("python", [sys.executable, *filter(None, OTHERS)])
FLAGS = ["record", "--python"]


@each_python
def test_each_launch_has_its_line(record, python):
    profile, _ = record(FLAGS, PROGRAMS / "plain_stacks.py", python=python)
    rows = profile.rows("python_lines")
    marks = (
        "1 constructor",
        "1 method",
        "3 generator",
        "1 coroutine",
        "1 deep",
        "500 hot",
        "20 after",
    )
    expected = {
        ("plain_stacks.py", line_of("plain_stacks.py", mark)): int(mark.split()[0])
        for mark in marks
    }
    expected |= {(f"made_{number}.py", number + 1): 1 for number in range(20)}
    assert {(Path(row["file"]).name, row["line"]): row["launches"] for row in rows} == expected
    assert any(row["function"].endswith("méthode_世界") for row in rows)
    assert profile.rows("losses") == []


@each_python
def test_samples_find_a_loop_that_never_lets_go_of_the_lock(record, python):
    profile, _ = record(FLAGS, PROGRAMS / "plain_stacks.py", python=python)
    lines = [row["line"] for row in profile.rows("idle_gaps") if row["line"]]
    assert max(lines, key=lines.count) == line_of("plain_stacks.py", "thinks")


@each_python
def test_operators_modules_and_the_backward_pass(record, python):
    if (
        run(python, "-c", "import importlib.util as u; print(u.find_spec('torch'))").stdout
        == "None\n"
    ):
        pytest.skip("this Python has no PyTorch")
    profile, printed = record(FLAGS, PROGRAMS / "torch_stacks.py", python=python)
    assert printed.startswith("0.7576")
    assert {
        (row["operator"], row["inputs"], row["calls"], row["backward_ns"] > 0)
        for row in profile.rows("operators")
    } == {
        ("fake::scale", "bf16[3,5], true", 2, False),
        ("fake::scale", "bf16[3,5], false", 2, True),
        ("fake::scale", "i64[1,2,3,4,5,6], f32[], " + "bool[2], " * 4 + "2 more, true", 1, False),
    }
    modules = by(profile.rows("modules"), "module")
    assert {name: row["launches"] for name, row in modules.items()} == {
        "Model": 4,
        "Model.layers": 4,
        "Model.layers.0": 2,
        "Model.layers.1": 2,
    }
    assert modules["Model.layers.1"]["class"] == "Layer"
    tree = profile.rows("host_tree")
    backward = [row for row in tree if row["function"] == "ScaleBackward"]
    assert [tree[row["parent"]]["function"] for row in backward] == ["Scale", "Scale"]
    forward = tree[backward[0]["parent"]]
    # Some releases have a Python function `apply` between the two.
    assert (forward["line"] or tree[forward["parent"]]["line"]) == line_of(
        "torch_stacks.py", "layer"
    )
    assert [row["name"] for row in profile.rows("nvtx_ranges")] == ["phase 12"]


def test_two_models_with_their_optimizers_and_closures(record):
    pytest.importorskip("torch")
    profile, _ = record(FLAGS, PROGRAMS / "two_models.py")
    assert [row["launches"] for row in profile.rows("steps")] == [4] * 4
    assert [row["class"] for row in profile.rows("kernel_classes")] == ["other"]
    modules = {row["module"]: row["launches"] for row in profile.rows("modules")}
    assert modules == {"Net": 12, "Net#2": 4}


def test_the_programs_own_sitecustomize_runs_and_its_path_is_unchanged(
    record, tmp_path, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text("mark = 'own'")
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}:{os.environ['PYTHONPATH']}")
    script = "import sys, sitecustomize as s, fake_gpu as g; g.launch(); print(s.mark, sys.path)"
    profile, printed = record(FLAGS, "-c", script)
    assert printed == run(sys.executable, "-c", script).stdout
    assert [row["file"] for row in profile.rows("python_lines")] == ["<string>"]


def test_the_script_gets_its_own_module_of_a_name_that_warpglass_uses(record, tmp_path):
    (tmp_path / "typing.py").write_text("mark = 'own'")
    script = tmp_path / "script.py"
    script.write_text("import typing, fake_gpu; fake_gpu.launch(); print(typing.mark)")
    assert record(FLAGS, script)[1] == run(sys.executable, script).stdout == "own\n"


def test_a_python_that_ignores_its_environment_is_a_loss(record):
    profile, _ = record(FLAGS, "-E", PROGRAMS / "plain_stacks.py")
    assert "without -E" in profile.rows("losses")[0]["text"]
    assert profile.rows("kernel_times")[0]["launches"] == 547


@pytest.fixture
def tuning_script(tmp_path):
    package = tmp_path / "triton/runtime"
    package.mkdir(parents=True)
    (package / "autotuner.py").write_text("class Autotuner:\n def _bench(self, trial): trial()")

    def write(body):
        (tmp_path / "tune.py").write_text(
            "from triton.runtime.autotuner import Autotuner\n"
            "from fake_gpu import launch, launch_other\n" + body
        )
        return tmp_path / "tune.py"

    return write


@pytest.mark.parametrize(
    "mode, table", [("--counters", "verdicts"), ("--samples", "source_kernels")]
)
def test_a_tuners_trials_are_not_measured(record, tuning_script, mode, table):
    script = tuning_script("for _ in range(5): Autotuner()._bench(launch)\nlaunch(), launch()")
    profile, _ = record(["record", mode], script)
    assert [row["launches"] for row in profile.rows(table)] == [2]


@pytest.mark.parametrize("mode", ["--calls", "--counters"])
def test_a_kernel_that_runs_only_in_trials_is_no_loss(record, tuning_script, mode):
    script = tuning_script("Autotuner()._bench(launch_other)\nlaunch()")
    profile, _ = record(["record", mode], script)
    assert [row["text"] for row in profile.rows("losses") if "other" in row["text"]] == []
    assert profile.rows("launches" if mode == "--calls" else "verdicts")
