#!/usr/bin/env python3
"""Compares `--counters=live` with `--counters` in verdicts, and with no recording in kernel times.

The program must print as examples/bottlenecks does. Its times are between CUDA events, the best of
each kernel's launches, so they include what the timeline adds to a launch. The second comparison is
of the GPU's own timestamps, against the plain timeline. Ends with status 1 if a target is missed.
"""

import argparse
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from harness import Row, add_common_arguments, read_tables, run
from verdicts import Launch, launch_of, our_verdicts, printed_times

TARGET_PERCENT = 2
FIGURES = ("dram_pct", "sm_pct", "occupancy_pct")


def recorded(
    warpglass: str, flags: list[str], command: list[str]
) -> tuple[dict[Launch, float], dict[str, list[Row]]]:
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder) / "run.wgp"
        output = run([warpglass, "record", *flags, "-o", str(profile), "--", *command]).stdout
        return printed_times(output), read_tables(warpglass, profile)


def median_durations(tables: dict[str, list[Row]]) -> dict[Launch, float]:
    durations: dict[Launch, list[int]] = defaultdict(list)
    for row in tables["launches"]:
        durations[launch_of(row["kernel"], row["block"].split("x"))].append(row["duration_ns"])
    return {launch: statistics.median(times) for launch, times in durations.items()}


def compare_times(title: str, before: dict[Launch, float], after: dict[Launch, float]) -> bool:
    changes = {launch: 100 * (after[launch] / time - 1) for launch, time in before.items()}
    total = 100 * (sum(after.values()) / sum(before.values()) - 1)
    beyond = {launch: change for launch, change in changes.items() if abs(change) >= TARGET_PERCENT}
    print(f"{title}: sum {total:+.2f}%, median {statistics.median(changes.values()):+.2f}%;", end="")
    print(f" {len(beyond)} of {len(changes)} kernels change by {TARGET_PERCENT}% or more")
    for (kernel, _), change in beyond.items():
        print(f"    {kernel:32}{change:+6.1f}%")
    return abs(total) < TARGET_PERCENT


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", default="100", help="launches of each kernel (%(default)s)")
    add_common_arguments(parser)
    arguments = parser.parse_args()
    warpglass = arguments.warpglass
    command = arguments.command or [str(Path(warpglass).parent / "bottlenecks")]
    repeated = [*command, "--repeat", arguments.repeat]

    unrecorded = printed_times(run(repeated).stdout)
    _, timeline = recorded(warpglass, [], repeated)
    times, tables = recorded(warpglass, ["--counters=live"], repeated)
    one_pass = our_verdicts(warpglass, "--counters", [*command, "--repeat", "5"])
    live: dict[Launch, Row] = {}
    for row in reversed(tables["verdicts"]):  # so that the row with the most time holds
        live[launch_of(row["kernel"], row["block"].split("x"))] = row

    print(f"{'live/one pass':33}{'DRAM':>9}{'SM':>9}{'occup.':>9}  verdict")
    equal = 0
    for launch, theirs in one_pass.items():
        ours = live.get(launch, dict.fromkeys(FIGURES, 0) | {"verdict": "none"})
        cells = "".join(f"{f'{ours[name]:.0f}/{theirs[name]:.0f}':>9}" for name in FIGURES)
        is_equal = ours["verdict"] == theirs["verdict"]
        equal += is_equal
        difference = "" if is_equal else f", but {theirs['verdict']} in one pass"
        print(f"{launch[0]:28}{launch[1]:5}{cells}  {ours['verdict']}{difference}")
    print(f"{equal} of {len(one_pass)} verdicts are equal")
    by_events = compare_times("Against no recording", unrecorded, times)
    by_gpu = compare_times(
        "Against the timeline", median_durations(timeline), median_durations(tables)
    )
    return 0 if equal == len(one_pass) and by_events and by_gpu else 1


if __name__ == "__main__":
    sys.exit(main())
