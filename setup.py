"""Puts the program and the collector into the wheel. pyproject.toml has the rest.

WARPGLASS_BUILD may name a build folder to use, and is otherwise made anew.
"""

import os
import platform
import re
import subprocess
import tempfile
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent


class BuildWithProgram(build_py):  # type: ignore[misc]  # setuptools has no types
    def run(self) -> None:
        super().run()
        build = Path(os.environ.get("WARPGLASS_BUILD") or Path(WORK.name, "cmake")).resolve()
        if not (build / "CMakeCache.txt").exists():
            without_extras = "-DWARPGLASS_TESTS=OFF", "-DWARPGLASS_EXAMPLES=OFF"
            subprocess.run(["cmake", "-S", ROOT, "-B", build, *without_extras], check=True)
        targets = "--target", "warpglass", "warpglass_collect"
        jobs = "--parallel", str(len(os.sched_getaffinity(0)))
        subprocess.run(["cmake", "--build", build, *jobs, *targets], check=True)
        into = "--component", "program", "--strip", "--prefix", f"{self.build_lib}/warpglass"
        subprocess.run(["cmake", "--install", build, *into], check=True)


# The default is build/, which CMake has.
WORK = tempfile.TemporaryDirectory()
# The binaries need only the C library that they were built with, and no Python's own.
GLIBC = platform.libc_ver()[1].replace(".", "_")

setup(
    version=re.findall(r"project\(warpglass VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[
        0
    ],
    cmdclass={"build_py": BuildWithProgram},
    options={
        "build": {"build_base": WORK.name},
        "bdist_wheel": {"plat_name": f"manylinux_{GLIBC}_{platform.machine()}"},
    },
)
