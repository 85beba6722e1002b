#!/usr/bin/env python3
"""Shows each example's verdict, first cure and twin's speed-up, beside Nsight Compute's figures.

Ends with status 1 if a verdict or a first cure is not the expected one, or a twin is not faster.
"""

import argparse
import csv
import sys
import tempfile
from pathlib import Path

from harness import Row, add_common_arguments, read_tables, run

ROOT = Path(__file__).resolve().parent.parent
LEAST_SPEED_UP = 1.1
NCU_METRICS = {
    "dram_pct": "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed",
    "sm_pct": "sm__throughput.avg.pct_of_peak_sustained_elapsed",
    "occupancy_pct": "sm__warps_active.avg.pct_of_peak_sustained_active",
}

Launch = tuple[str, int]  # a kernel, and the threads of its blocks


def launch_of(kernel: str, block: list[str]) -> Launch:
    return kernel.split("(")[0].split()[-1], int(block[0]) * int(block[1])


def printed_times(output: str) -> dict[Launch, float]:
    rows = [line.split() for line in output.splitlines()]
    return {(row[1], int(row[2])): float(row[3]) for row in rows if row[-1:] == ["right"]}


def our_verdicts(warpglass: str, flag: str, command: list[str]) -> dict[Launch, Row]:
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder) / "run.wgp"
        run([warpglass, "record", flag, "-o", str(profile), "--", *command])
        rows = read_tables(warpglass, profile)["verdicts"]
    # Where a kernel has several rows, that with the most time holds.
    return {launch_of(row["kernel"], row["block"].split("x")): row for row in reversed(rows)}


def ncu_figures(command: list[str]) -> dict[Launch, dict[str, float]]:
    """Read here, and not by Warpglass, so that the check shares no code with what it checks."""
    flags = ["--clock-control", "none", "--csv", "--page", "raw"]
    output = run(["ncu", *flags, "--metrics", ",".join(NCU_METRICS.values()), *command]).stdout
    rows = csv.DictReader(line for line in output.splitlines() if line.startswith('"'))
    return {
        launch_of(row["Kernel Name"], row["Block Size"].strip("()").split(",")): {
            column: float(row[metric]) for column, metric in NCU_METRICS.items()
        }
        for row in rows
        if row["ID"]
    }


def first_cure(verdict: Row) -> str:
    return "healthy" if verdict["healthy"] else verdict["first_cure"] or "-"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser)
    arguments = parser.parse_args()
    command = arguments.command or [str(Path(arguments.warpglass).parent / "bottlenecks")]
    with (ROOT / "examples/bottlenecks/expected.csv").open() as file:
        expectations = {row["kernel"]: row for row in csv.DictReader(file)}

    times = printed_times(run([*command, "--repeat", "10"]).stdout)
    full = our_verdicts(arguments.warpglass, "--counters=full", command)
    one_pass = our_verdicts(arguments.warpglass, "--counters", command)
    ncu = ncu_figures(command)

    print("Figures are full/one pass/ncu. After the ';' is what one pass says, where it differs.")
    print(f"{'kernel':33}{'DRAM':>12}{'SM':>12}{'occupancy':>12} {'est.':>5} {'twin':>5}  verdict")
    failures = 0
    for launch, microseconds in times.items():
        ours, quick = full[launch], one_pass[launch]
        line = f"{launch[0]:28}{launch[1]:5}"
        for column in NCU_METRICS:
            figures = (ours[column], quick[column], ncu[launch][column])
            line += f"{'/'.join(f'{figure:.0f}' for figure in figures):>12}"
        said = (ours["verdict"], first_cure(ours))
        expected = expectations.get(launch[0])
        right = not expected or said == (expected["verdict"], expected["first_cure"])
        if expected and expected["twin"]:
            twin = next(time for (name, _), time in times.items() if name == expected["twin"])
            right = right and microseconds / twin >= LEAST_SPEED_UP
            line += f" {ours['gain'] or 1:5.1f} {microseconds / twin:5.1f}"
        line = f"{line:81}  {', '.join(said)}"
        if (quick["verdict"], first_cure(quick)) != said:
            line += f"; {quick['verdict']}, {first_cure(quick)}"
        print(line if right else f"{line}  WRONG")
        failures += not right
    print(f"{failures} of {len(times)} launches are not as expected.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
