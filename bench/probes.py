#!/usr/bin/env python3
"""Checks the shipped probes' counts against Nsight Compute's, and measures what probes cost.

bench/probes.py counts -- build/bin/probed
bench/probes.py cost --time 'time of (.+): (\\S+)' -- build/bin/probed timed
"""

import argparse
import csv
import re
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import harness

# A probe's figure, and the metrics whose sum it should equal. The first is the hardware's count of
# instructions, which also counts the repeated issues of an indirect call.
PEERS = {
    ("instructions", "executed"): ["smsp__inst_executed.sum"],
    ("lanes", "thread_instructions"): ["smsp__sass_thread_inst_executed.sum"],
    ("lanes", "warp_instructions"): ["smsp__sass_inst_executed.sum"],
    ("divergence", "branches"): ["smsp__sass_inst_executed_op_branch.sum"],
    ("divergence", "divergent"): ["smsp__sass_branch_targets_threads_divergent.sum"],
    ("coalescing", "sectors"): [
        "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
        "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    ],
}

Counts = dict[str, Counter[tuple[str, str]]]  # by kernel, then by probe and figure


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["counts", "cost"])
    parser.add_argument("--kernel", default=".", metavar="REGEX", help="only these kernels")
    parser.add_argument("--probe", action="append", help="for cost (default: instructions)")
    parser.add_argument(
        "--time",
        metavar="REGEX",
        default=r"time of (.+): (\S+)",
        help="a name and a time in the program's output; the times of one name are summed",
    )
    parser.add_argument("--runs", type=int, default=3, help="of each kind (default: %(default)s)")
    harness.add_common_arguments(parser)
    options = parser.parse_intermixed_args()
    if not options.command or options.runs < 1:
        parser.error("a program and at least one run are needed")
    return options


def record(options: argparse.Namespace, profile: Path, probes: str, *flags: str) -> list[str]:
    selection = ["--probe", probes, "--kernel", options.kernel, *flags]
    return [options.warpglass, "record", "-o", str(profile), *selection, "--", *options.command]


def plain_name(kernel: str) -> str:
    name = re.split(r"[<(]", kernel.replace("(anonymous namespace)", ""))[0]
    return name.split(":")[-1].split()[-1]


def probed_counts(options: argparse.Namespace, profile: Path) -> Counts:
    harness.run(record(options, profile, ",".join(sorted({probe for probe, _ in PEERS}))))
    counts: Counts = defaultdict(Counter)
    for row in harness.read_tables(options.warpglass, profile)["probe_totals"]:
        counts[plain_name(row["kernel"])][row["probe"], row["figure"]] += row["value"]
    return counts


def ncu_counts(options: argparse.Namespace, log: Path) -> Counts:
    metrics = ",".join(name for names in PEERS.values() for name in names)
    harness.run(
        ["ncu", "--clock-control", "none", "--csv", "--page", "raw", "--print-units", "base"]
        + ["--log-file", str(log), "-k", f"regex:{options.kernel}", "--metrics", metrics]
        + options.command
    )
    counts: Counts = defaultdict(Counter)
    lines = [line for line in log.read_text().splitlines() if line.startswith('"')]
    for row in list(csv.DictReader(lines))[1:]:  # the first has the units
        for figure, names in PEERS.items():
            total = sum(round(float(row[name].replace(",", ""))) for name in names)
            counts[plain_name(row["Kernel Name"].replace("<unnamed>", ""))][figure] += total
    return counts


def compare_counts(options: argparse.Namespace, folder: Path) -> None:
    ours = probed_counts(options, folder / "run.wgp")
    theirs = ncu_counts(options, folder / "ncu.csv")
    unequal = 0
    for kernel, counts in theirs.items():
        for figure, expected in counts.items():
            found = ours[kernel][figure]
            unequal += found != expected
            verdict = "equal" if found == expected else f"ncu: {expected:,}"
            print(f"{kernel:<24} {figure[1]:<20} {found:>16,}  {verdict}")
    print(f"{len(theirs) * len(PEERS) - unequal} of {len(theirs) * len(PEERS)} counts are equal")
    if unequal > 0 or not theirs:
        sys.exit(1)


def measure_cost(options: argparse.Namespace, folder: Path) -> None:
    probes = options.probe or ["instructions"]
    profile = folder / "run.wgp"
    commands = {
        "alone": options.command,
        "detached": record(options, profile, probes[0], "--profile-from-start", "off"),
        **{probe: record(options, profile, probe) for probe in probes},
    }
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    harness.run(options.command)  # warms the file cache and the GPU
    for _ in range(options.runs):  # in turn, so that drift affects all alike
        for kind, command in commands.items():
            sums: dict[str, float] = defaultdict(float)
            for name, value in re.findall(options.time, harness.run(command).stdout):
                sums[name] += float(value)
            for name, total in sums.items():
                times[name][kind].append(total)
    if not times:
        sys.exit(f"nothing in the program's output matches {options.time!r}")
    for name, kinds in times.items():
        for kind, values in kinds.items():
            median = statistics.median(values)
            print(
                f"{name:<24} {kind:<14} {median:>12.3f} ({min(values):.3f} to {max(values):.3f})"
                f"  {median / statistics.median(kinds['alone']):.3f}x"
            )


def main() -> None:
    options = parse_arguments()
    with tempfile.TemporaryDirectory() as folder:
        (compare_counts if options.what == "counts" else measure_cost)(options, Path(folder))


if __name__ == "__main__":
    main()
