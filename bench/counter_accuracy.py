#!/usr/bin/env python3
"""Compares DRAM, SM and occupancy from `record --counters` with Nsight Compute's, by kernel.

Both tools leave clocks and caches alone. Each kernel's first launches are paired in their order,
and their medians are compared. DRAM and occupancy come from a run of ncu that needs no
replay, since a replayed launch finds other data in the caches; sm__throughput needs a second run.
"""

import argparse
import csv
import io
import json
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from harness import add_common_arguments, run

OF_PEAK = ".avg.pct_of_peak_sustained_elapsed"
TIME = "gpu__time_duration.sum"
DRAM = "dram__throughput" + OF_PEAK
SM = "sm__throughput" + OF_PEAK
OCCUPANCY = "sm__warps_active.avg.pct_of_peak_sustained_active"
SM_PARTS = [
    "sm__inst_executed" + OF_PEAK,
    *(f"sm__inst_executed_pipe_{pipe}{OF_PEAK}" for pipe in ("xu", "lsu", "adu")),
    *(f"sm__pipe_{pipe}_cycles_active{OF_PEAK}" for pipe in ("alu", "fmaheavy")),
]
SHARED_PIPE = [f"sm__pipe_{pipe}_cycles_active{OF_PEAK}" for pipe in ("tensor", "fp64")]
TARGET_POINTS = 3
# The report's notes that warn of a miss in DRAM, in SM and in occupancy.
WARNINGS = [
    {"cache_state", "first_launch", "uneven"},
    {"start_up", "marked_low", "uneven"},
    {"start_up", "uneven"},
]

Launch = dict[str, float]


def ncu_launches(options: argparse.Namespace, metrics: list[str], log: Path) -> list[Launch]:
    firsts = "|".join(str(number + 1) for number in range(options.launches))
    run(
        [options.ncu, "--clock-control=none", "--cache-control=none", "--csv", "--page=raw"]
        + ["--print-units=base", f"--log-file={log}", "--metrics=" + ",".join(metrics)]
        + ["--kernel-name-base=mangled", f"--kernel-id=:::{firsts}", *options.command]
    )
    lines = [line for line in log.read_text().splitlines() if line.startswith('"')]
    rows = list(csv.DictReader(lines))[1:]  # the first has the units
    return [{name: float(row[name].replace(",", "")) for name in metrics} for row in rows]


def our_launches(options: argparse.Namespace, profile: Path) -> list[tuple[str, Launch]]:
    run([options.warpglass, "record", "--counters", "-o", str(profile), "--", *options.command])
    table = run([options.warpglass, "export", str(profile), "--format=csv", "--table=metrics"])
    launches: dict[tuple[str, ...], tuple[str, Launch]] = {}
    for row in csv.DictReader(io.StringIO(table.stdout)):
        key = (row["process"], row["context"], row["launch"])
        _, values = launches.setdefault(key, (row["kernel"], {}))
        values[row["metric"]] = float(row["value"] or "nan")
    seen: Counter[str] = Counter()
    firsts = []
    for kernel, values in launches.values():
        seen[kernel] += 1
        if seen[kernel] <= options.launches:
            firsts.append((kernel, values))
    return firsts


def notes_by_kernel(
    options: argparse.Namespace, profile: Path, first_kernel: str
) -> dict[str, set[str]]:
    report = json.loads(run([options.warpglass, "report", str(profile), "--json"]).stdout)
    tables = report["tables"]
    notes: dict[str, set[str]] = defaultdict(set)
    for row in tables["kernel_notes"]:
        notes[row["kernel"]].add(row["note"])
    for row in tables["verdicts"]:
        if row["sm_may_be_low"]:
            notes[row["kernel"]].add("marked_low")
    if any("for the first launch of" in note for note in report["notes"]):
        notes[first_kernel].add("first_launch")
    return notes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ncu", default="ncu")
    parser.add_argument("--launches", type=int, default=3, help="of each kernel (%(default)s)")
    parser.add_argument("--keep", metavar="FOLDER", help="for the profile and ncu's tables")
    add_common_arguments(parser)
    options = parser.parse_args()
    if not options.command:
        parser.error("name a program, after --")

    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or scratch
        Path(folder).mkdir(parents=True, exist_ok=True)
        ours = our_launches(options, Path(folder, "run.wgp"))
        notes = notes_by_kernel(options, Path(folder, "run.wgp"), ours[0][0])
        single = ncu_launches(options, [TIME, DRAM, OCCUPANCY], Path(folder, "single.csv"))
        replayed = ncu_launches(options, [SM], Path(folder, "replayed.csv"))
    if not len(ours) == len(single) == len(replayed):
        sys.exit(f"Warpglass measured {len(ours)} launches, and ncu {len(single)}")

    by_kernel: dict[str, list[list[float]]] = defaultdict(list)
    for (kernel, our), first, second in zip(ours, single, replayed):
        shared_pipe = sum(our.get(part, 0) for part in SHARED_PIPE)
        our_sm = max(shared_pipe, *(our.get(part, 0) for part in SM_PARTS))
        by_kernel[kernel].append(
            [our[TIME] / 1000, our[DRAM], first[DRAM], our_sm, second[SM]]
            + [our[OCCUPANCY], first[OCCUPANCY]]
        )
    print(f"{'kernel':40} launches        us   DRAM    ncu     SM    ncu   occ.    ncu")
    within = 0
    for kernel, rows in by_kernel.items():
        micros, *figures = (statistics.median(column) for column in zip(*rows))
        errors = [abs(our - their) for our, their in zip(figures[::2], figures[1::2])]
        worst = max(errors)
        within += worst <= TARGET_POINTS
        cells = "".join(f"{figure:7.1f}" for figure in figures)
        mark = "".join(
            f"  off by {error:.1f} ({', '.join(sorted(notes[kernel] & warnings)) or 'NO NOTE'})"
            for error, warnings in zip(errors, WARNINGS)
            if error > TARGET_POINTS
        )
        print(f"{kernel[:40]:40} {len(rows):8} {micros:9.1f}{cells}{mark}")
    print(f"{within} of {len(by_kernel)} kernels are within {TARGET_POINTS} points in all three")


if __name__ == "__main__":
    main()
