#!/usr/bin/env python3
"""Captures each program's leading kernel, replays it, and compares the times and the outputs.

    bench/replays.py programs.txt

The file is that of programs.py. A replay's time is held against that of the captured launch in the
program's timeline. It ends with status 1 if one of over 50 us is more than 10% off, unless the kernel
can reach managed memory, whose page faults a replay does not have.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import harness

SHORTEST_JUDGED_NS = 50_000
TOLERANCE = 0.1


class Result(NamedTuple):
    outcome: str
    is_off: bool | None  # None if its time is not judged


def last_words(text: str) -> str:
    return " ".join(text[text.rfind("warpglass: ") :].split())[:300]


def check(command: list[str], options: argparse.Namespace) -> Result:
    def warpglass(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["timeout", str(options.timeout), options.warpglass, *arguments],
            cwd=options.programs.parent,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )

    name = shlex.join(command)[:28]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "run.wgk"
        captured = warpglass("capture", "-o", str(file), "--", *command)
        replayed = warpglass("replay", str(file), "--json") if file.exists() else captured
    if not replayed.stdout.startswith("{") or replayed is captured:
        print(f"{name:28} refused   {last_words(replayed.stderr)}", flush=True)
        return Result("refused", None)
    row = json.loads(replayed.stdout)["tables"]["versions"][0]
    program_ns, replay_ns = row["program_ns"] or 0, row["median_ns"] or 0
    is_judged = replay_ns != 0 and program_ns > SHORTEST_JUDGED_NS and not row["managed_bytes"]
    is_off = abs(replay_ns / program_ns - 1) > TOLERANCE if is_judged else None
    print(
        f"{name:28} {row['outcome']:9} {program_ns / 1e3:10.1f} {replay_ns / 1e3:10.1f}"
        f" {'OFF' if is_off else '':3} {row['memory_bytes'] or 0:11} {row['changed_bytes'] or 0:11}"
        f" {row['kernel'][:30]} {row['cause'] or ''}",
        flush=True,
    )
    return Result(row["outcome"], is_off)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_warpglass_argument(parser)
    parser.add_argument("programs", type=Path)
    parser.add_argument("--timeout", type=int, default=60, help="in seconds, for each step")
    parser.add_argument("--jobs", type=int, default=1, help="with more, the times mean nothing")
    options = parser.parse_args()
    print(f"{'':28} {'outcome':9} {'program us':>10} {'replay us':>10} {'':3} {'bytes':>11} {'changed':>11}")
    with ThreadPoolExecutor(options.jobs) as pool:
        commands = harness.read_commands(options.programs)
        results = list(pool.map(lambda command: check(command, options), commands))
    print(dict(Counter(result.outcome for result in results)))
    judged = [result.is_off for result in results if result.is_off is not None]
    print(f"{judged.count(False)} of {len(judged)} times are within {TOLERANCE:.0%}")
    sys.exit(1 if any(judged) and options.jobs == 1 else 0)


if __name__ == "__main__":
    main()
