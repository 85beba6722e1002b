#!/usr/bin/env python3
"""Compares each wait's share of the warps' time under --phases with PC sampling's.

    bench/wait_shares.py --kernel nvjet -- python3 bench/python/pipelines.py cublas

A warp that waits at an instruction is sampled at the next one, with the wait as its reason.
"""

import argparse
import csv
import io
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import harness

MOST_POINTS = 5.0
REASONS = {
    "wait at a barrier": "stall_barrier",
    "wait for the cluster": "stall_barrier",
    "wait for products": "stall_gmma",
}

Wait = tuple[str, str]  # its name and its offsets


def reason_of(wait: Wait) -> str:
    own = (reason for name, reason in REASONS.items() if wait[0].endswith(name))
    return next(own, "stall_long_scoreboard")


def samples_by_wait(waits: list[Wait], instructions: dict[int, dict[str, str]]) -> Counter[Wait]:
    runs = [(wait, first, last) for wait in waits for first, last in runs_of(wait[1])]
    owners = {at: wait for wait, first, last in runs for at in range(first, last + 1, 16)}
    samples: Counter[Wait] = Counter()
    for at, wait in owners.items():
        samples[wait] += int(instructions[at]["samples"])
    for wait, _, last in runs:
        following = owners.get(last + 16)
        if last + 16 not in instructions or (following and reason_of(following) == reason_of(wait)):
            continue
        stalled = int(instructions[last + 16][reason_of(wait)])
        samples[wait] += stalled
        if following:
            samples[following] -= stalled
    return samples


def runs_of(offsets: str) -> list[tuple[int, int]]:
    runs = (run.split("-") for run in offsets.split())
    return [(int(first, 16), int(last, 16)) for first, last in runs]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--kernel", required=True, metavar="REGEX", help="as for `record`")
    harness.add_common_arguments(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder) / "run.wgp"
        flags = ["--phases", "--samples", "--kernel", options.kernel]
        harness.run(harness.record_command(options.warpglass, profile, flags, options.command))
        tables = harness.read_tables(options.warpglass, profile)
        export = ["export", str(profile), "--format", "csv", "--table", "source_instructions"]
        text = harness.run([options.warpglass, *export, "-o", "-"]).stdout
    if not tables["phases"]:
        sys.exit("no kernel has phases")
    kernel = tables["phases"][0]["kernel"]
    phases = [row for row in tables["phases"] if row["kernel"] == kernel]
    sampled = csv.DictReader(io.StringIO(text))
    instructions = {int(row["offset"]): row for row in sampled if row["kernel"] == kernel}
    all_samples = sum(int(row["samples"]) for row in instructions.values())
    all_ns = sum(row["warp_ns"] for row in phases)

    traced: dict[Wait, float] = defaultdict(float)
    for row in phases:
        if row["waits"]:
            traced[row["phase"], row["offsets"]] += 100 * row["warp_ns"] / all_ns
    samples = samples_by_wait(list(traced), instructions)
    worst = 0.0
    print(f"{kernel[:80]}\n traced  sampled  wait")
    for (name, offsets), share in traced.items():
        sampled_share = 100 * samples[name, offsets] / all_samples
        worst = max(worst, abs(share - sampled_share))
        if max(share, sampled_share) >= 1:
            print(f"{share:6.1f}%  {sampled_share:6.1f}%  {name}  {offsets}")
    print(f"largest difference: {worst:.1f} points")
    sys.exit(worst > MOST_POINTS)


if __name__ == "__main__":
    main()
