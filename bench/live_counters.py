#!/usr/bin/env python3
"""Compares `--counters=live` with `--counters` in verdicts, and with no recording in kernel times.

The program must print and take flags as examples/bottlenecks does. It gives the best of each
kernel's times between CUDA events, on an idle GPU or with the launch queued beforehand; only the
second leaves out the host. A second unrecorded series shows the noise of each method. The last
comparison is of the GPU's own timestamps. Ends with status 1 if a verdict differs, or if in any
comparison a kernel's time changes by 2% under live counters.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from harness import Row, add_common_arguments, add_nsys_argument, nsys_prefix, read_tables, run
from verdicts import Launch, launch_of, our_verdicts, printed_times

TARGET_PERCENT = 2
FIGURES = ("dram_pct", "sm_pct", "occupancy_pct")


def recorded(prefix: list[str], profile: Path, command: list[str]) -> dict[str, list[Row]]:
    run([*prefix, *command])
    return read_tables(prefix[0], profile)


def best_times(
    prefixes: dict[str, list[str]], command: list[str], rounds: int
) -> dict[str, dict[Launch, float]]:
    """The tools take turns, so that a drift of the machine touches all alike."""
    best: dict[str, dict[Launch, float]] = {tool: {} for tool in prefixes}
    for _ in range(rounds):
        for tool, prefix in prefixes.items():
            # nsys may fail after the program, at its report.
            result = subprocess.run([*prefix, *command], capture_output=True, text=True)
            times = printed_times(result.stdout)
            if not times or (result.returncode != 0 and tool != "nsys"):
                sys.exit(f"{command[0]} failed ({tool}):\n{result.stdout}{result.stderr}")
            for launch, time in times.items():
                best[tool][launch] = min(time, best[tool].get(launch, time))
    return best


def median_durations(tables: dict[str, list[Row]]) -> dict[Launch, float]:
    durations: dict[Launch, list[float]] = defaultdict(list)
    for row in tables["launches"]:
        launch = launch_of(row["kernel"], row["block"].split("x"))
        durations[launch].append(row["duration_ns"] / 1000)
    return {launch: statistics.median(times) for launch, times in durations.items()}


def compare_times(title: str, before: dict[Launch, float], after: dict[Launch, float]) -> bool:
    changes = {launch: 100 * (after[launch] / time - 1) for launch, time in before.items()}
    total = 100 * (sum(after.values()) / sum(before.values()) - 1)
    beyond = {launch: change for launch, change in changes.items() if abs(change) >= TARGET_PERCENT}
    added = statistics.median(after[launch] - time for launch, time in before.items())
    print(f"  {title}: sum {total:+.2f}%, median {added:+.2f} us;", end="")
    print(f" {len(beyond)} of {len(changes)} kernels change by {TARGET_PERCENT}% or more")
    for launch, change in beyond.items():
        print(f"      {launch[0]:32}{before[launch]:8.1f} us{change:+7.1f}%")
    return not beyond


def compare_verdicts(tables: dict[str, list[Row]], one_pass: dict[Launch, Row]) -> bool:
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
    return equal == len(one_pass)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", default="100", help="launches for a verdict (%(default)s)")
    parser.add_argument("--rounds", type=int, default=3, help="of 25 timed launches (%(default)s)")
    add_nsys_argument(parser)
    add_common_arguments(parser)
    arguments = parser.parse_args()
    warpglass = arguments.warpglass
    command = arguments.command or [str(Path(warpglass).parent / "bottlenecks")]

    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder) / "run.wgp"
        record = [warpglass, "record", "-o", str(profile)]
        prefixes = {
            "unrecorded": [],
            "unrecorded again": [],
            "timeline": [*record, "--"],
            "live": [*record, "--counters=live", "--"],
        }
        if arguments.nsys:
            prefixes["nsys"] = nsys_prefix(arguments.nsys, Path(folder))
        repeated = [*command, "--repeat", arguments.repeat]
        timeline = recorded(prefixes["timeline"], profile, repeated)
        live = recorded(prefixes["live"], profile, repeated)
        one_pass = our_verdicts(warpglass, "--counters", [*command, "--repeat", "5"])
        targets_met = [compare_verdicts(live, one_pass)]
        methods: dict[str, list[str]] = {"on an idle GPU": [], "queued": ["--queued"]}
        for method, flags in methods.items():
            print(f"Between events, {method}, against no recording", flush=True)
            times = best_times(prefixes, [*command, "--repeat", "25", *flags], arguments.rounds)
            unrecorded = times.pop("unrecorded")
            for tool, after in times.items():
                is_within = compare_times(tool, unrecorded, after)
                if tool == "live":
                    targets_met.append(is_within)
    print("By the GPU's timestamps, against the timeline")
    targets_met.append(compare_times("live", median_durations(timeline), median_durations(live)))
    return 0 if all(targets_met) else 1


if __name__ == "__main__":
    sys.exit(main())
