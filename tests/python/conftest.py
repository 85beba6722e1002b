"""The tests use whichever module Python finds: that of the build tree, or an installed wheel's."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import warpglass

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PROGRAMS = HERE / "programs"
BUILD = Path(os.environ.get("WARPGLASS_BUILD", ROOT / "build"))
COMMAND = [sys.executable, "-m", "warpglass"]


def line_of(program, mark):
    """The number of the line that ends with this comment."""
    lines = (PROGRAMS / program).read_text(encoding="utf-8").splitlines()
    return next(at for at, text in enumerate(lines, 1) if f"# {mark} " in text + " ")


def by(rows, key):
    return {row[key]: row for row in rows}


def run(*command, env=None):
    ran = subprocess.run(
        command, capture_output=True, text=True, timeout=150, env=os.environ | (env or {})
    )
    assert ran.returncode == 0, ran.stderr
    return ran


@pytest.fixture
def record(tmp_path):
    """Runs a Python under `warpglass record`, and gives the profile and the program's output."""

    def recorded(flags, *arguments, python=sys.executable):
        path = tmp_path / "run.wgp"
        ran = run(*COMMAND, *flags, "-o", path, "--", python, *arguments)
        return warpglass.open(path), ran.stdout

    return recorded


@pytest.fixture
def fake_gpu(monkeypatch):
    """For the processes that a test starts."""
    folder = BUILD / "tests/collect/core"
    monkeypatch.setenv("LD_LIBRARY_PATH", str(folder / "fake_cuda"))
    monkeypatch.setenv("FAKE_KERNELS", str(folder))
    monkeypatch.setenv("PYTHONPATH", f"{PROGRAMS}:{Path(warpglass.__file__).parents[1]}")
