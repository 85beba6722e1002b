#!/usr/bin/env python3
"""Checks that programs behave the same under each kind of recording, and lists what was lost.

    bench/programs.py programs.txt

The file has a command on each line, run in the file's folder. Each must check its own result, and
tell a wrong one by its exit status or by printing FAIL. Lines that start with # are passed over.
"""

import argparse
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import harness

KINDS = ["--timeline", "--calls", "--counters"]


class Outcome(NamedTuple):
    status: int | None  # None for a hang
    verdicts: list[str]  # each PASS and FAIL that it printed


def run_within(command: list[str], folder: Path, seconds: float) -> Outcome:
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            return Outcome(None, [])
        output.seek(0)
        text = output.read().decode(errors="replace").upper()
    return Outcome(status, sorted(re.findall("PASS|FAIL", text)))


def losses_of(warpglass: str, profile: Path) -> list[str]:
    if not profile.exists():
        return ["nothing was recorded"]
    report = json.loads(harness.run([warpglass, "report", str(profile), "--json"]).stdout)
    return [loss["text"] for loss in report["tables"]["losses"]]


def check(command: list[str], options: argparse.Namespace) -> bool:
    """Prints a line for each kind of recording, and gives whether the program passed under all."""
    folder = options.programs.parent
    name = shlex.join(command)
    try:
        plain = run_within(command, folder, options.timeout)
    except OSError as error:
        print(f"{name}: cannot run: {error.strerror}")
        return False
    if plain.status != 0 or "FAIL" in plain.verdicts:
        print(f"{name}: fails or hangs without Warpglass")
        return False
    passed = True
    for kind in options.kind or KINDS:
        with tempfile.TemporaryDirectory() as scratch:
            profile = Path(scratch) / "run.wgp"
            record = [options.warpglass, "record", *shlex.split(kind), "-o", str(profile), "--"]
            outcome = run_within(record + command, folder, options.timeout)
            if outcome == plain:
                print(f"{name}: {kind}: same", *losses_of(options.warpglass, profile), sep="\n  ")
            else:
                hangs = outcome.status is None
                print(f"{name}: {kind}: {'HANGS' if hangs else f'DIFFERS: {outcome}'}")
                passed = False
            sys.stdout.flush()
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("programs", type=Path)
    parser.add_argument(
        "--kind",
        action="append",
        metavar="FLAGS",
        help=f"as in --kind='--probe cures'; may be repeated (default: {', '.join(KINDS)})",
    )
    parser.add_argument("--timeout", type=float, default=60, help="seconds for each run")
    harness.add_warpglass_argument(parser)
    options = parser.parse_args()
    commands = harness.read_commands(options.programs)
    passed = sum(check(command, options) for command in commands)
    print(f"{passed} of {len(commands)} programs behave the same")
    sys.exit(passed != len(commands))


if __name__ == "__main__":
    main()
