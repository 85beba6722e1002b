#!/usr/bin/env python3
"""Times `explain` beside the program by itself.

    bench/explain_cost.py programs.txt

The file is that of programs.py. It ends with status 1 if `explain` takes longer than the program,
plus 10%, plus 4 s for each kernel that it explains.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness


def seconds_of(command: list[str], folder: Path) -> float:
    start = time.perf_counter()
    subprocess.run(
        ["timeout", "120", *command], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True
    )
    return time.perf_counter() - start


def is_in_time(command: list[str], profile: Path, options: argparse.Namespace) -> bool:
    folder = options.programs.parent
    alone = seconds_of(command, folder)
    explained = seconds_of(
        [options.warpglass, "explain", "-o", str(profile), "--", *command], folder
    )
    report = subprocess.run(
        [options.warpglass, "report", str(profile), "--json"], capture_output=True
    )
    replays = json.loads(report.stdout)["tables"]["replays"] if report.returncode == 0 else []
    allowed = 1.1 * alone + 4 * max(len(replays), 1)
    launches = ", ".join(f"{row['kernel'][:16]} {row['grid']} {row['outcome']}" for row in replays)
    print(
        f"{shlex.join(command)[-28:]:28} {alone:7.2f} {explained:7.2f} {allowed:7.2f}  {launches}",
        flush=True,
    )
    return explained <= allowed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_warpglass_argument(parser)
    parser.add_argument("programs", type=Path)
    parser.add_argument("--profiles", type=Path, help="a folder in which to keep them")
    options = parser.parse_args()
    print(f"{'seconds':28} {'alone':>7} {'explain':>7} {'allowed':>7}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.profiles or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        commands = harness.read_commands(options.programs)
        results = [
            is_in_time(command, folder / f"{number}.wgp", options)
            for number, command in enumerate(commands, 1)
        ]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
