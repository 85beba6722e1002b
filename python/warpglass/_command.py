"""The `warpglass` program that lies in this package, which does all but the recording itself."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

FOLDER = Path(__file__).parent
PROGRAM = FOLDER / "bin" / "warpglass"
COLLECTOR = FOLDER / "lib" / "warpglass" / "libwarpglass_collect.so"

PathLike = str | os.PathLike[str]


class Error(Exception):
    """Warpglass could not do what was asked. The message names the cause."""


def error_from(stderr: bytes) -> Error:
    return Error(os.fsdecode(stderr).strip().removeprefix("warpglass: "))


def package_folders() -> dict[str, str]:
    """The variable by which the program finds NVIDIA's wheels and Triton's."""
    folders = [folder for folder in [*sys.path, sys.prefix] if os.path.isabs(folder)]
    return {"WARPGLASS_PACKAGES": ":".join(folders)}


def run(*arguments: PathLike, allowed: Sequence[int] = (0,)) -> subprocess.CompletedProcess[bytes]:
    ran = subprocess.run(
        [PROGRAM, *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env=os.environ | package_folders(),
    )
    if ran.returncode not in allowed:
        raise error_from(ran.stderr)
    return ran


def main() -> NoReturn:
    # Python ignores these, and a recorded program would inherit that.
    for each in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(each, signal.SIG_DFL)
    os.execve(PROGRAM, ["warpglass", *sys.argv[1:]], os.environ | package_folders())
