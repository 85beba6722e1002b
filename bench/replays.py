#!/usr/bin/env python3
"""Captures each program's leading kernel, replays it, and compares the times and the outputs.

    bench/replays.py programs.txt

The file is that of programs.py. A replay's time is held against that of the same launch in the
timeline of another run, which no capture disturbs. If it is off, it is timed with cold caches too.
The status is 1 if one of over 50 us is more than 10% off, unless the kernel can reach managed
memory, whose page faults a replay does not have.
"""

import argparse
import csv
import json
import re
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


def check(command: list[str], folder: Path, options: argparse.Namespace) -> Result:
    def warpglass(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["timeout", str(options.timeout), options.warpglass, *arguments],
            cwd=options.programs.parent,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )

    def version(*flags: str) -> harness.Row:
        row: harness.Row = json.loads(warpglass("replay", file, "--json", *flags).stdout)["tables"][
            "versions"
        ][0]
        return row

    name = shlex.join(command)[:28]
    file, profile = str(folder / "run.wgk"), str(folder / "run.wgp")
    captured = warpglass("capture", "-o", file, "--", *command)
    number = re.search(r"Captured launch ([\d,]+),", captured.stderr)
    if number is None:
        print(f"{name:28} refused   {last_words(captured.stderr)}", flush=True)
        return Result("refused", None)
    row = version()
    program_ns, replay_ns = row["program_ns"] or 0, row["median_ns"] or 0
    if program_ns > SHORTEST_JUDGED_NS:
        warpglass("record", "-o", profile, "--", *command)
        table = warpglass("export", profile, "--format=csv", "--table=launches").stdout
        for launch in csv.DictReader(table.splitlines()):
            if (launch["kernel"], launch["launch"]) == (row["kernel"], number[1].replace(",", "")):
                program_ns = int(launch["duration_ns"])
    is_judged = replay_ns != 0 and program_ns > SHORTEST_JUDGED_NS and not row["managed_bytes"]
    is_off = abs(replay_ns / program_ns - 1) > TOLERANCE if is_judged else None
    cold = f"cold: {version('--caches=cold')['median_ns'] / 1e3:.1f} us" if is_off else ""
    print(
        f"{name:28} {row['outcome']:9} {program_ns / 1e3:10.1f} {replay_ns / 1e3:10.1f}"
        f" {'OFF' if is_off else '':3} {row['memory_bytes'] or 0:11} {row['changed_bytes'] or 0:11}"
        f" {row['kernel'][:30]} {row['cause'] or cold}",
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
    print(
        f"{'':28} {'outcome':9} {'program us':>10} {'replay us':>10} {'':3}"
        f" {'bytes':>11} {'changed':>11}"
    )

    def check_in_folder(command: list[str]) -> Result:
        with tempfile.TemporaryDirectory() as folder:
            return check(command, Path(folder), options)

    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(check_in_folder, harness.read_commands(options.programs)))
    print(dict(Counter(result.outcome for result in results)))
    judged = [result.is_off for result in results if result.is_off is not None]
    print(f"{judged.count(False)} of {len(judged)} times are within {TOLERANCE:.0%}")
    sys.exit(1 if any(judged) and options.jobs == 1 else 0)


if __name__ == "__main__":
    main()
