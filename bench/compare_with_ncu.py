#!/usr/bin/env python3
"""Compares warp-level call counts with ncu's executed counts of CALL instructions.

    bench/compare_with_ncu.py --kernel track_particles -- build/bin/transport

ncu gives a callee as an address, so callees are paired by their calls by thread, which a
deterministic program repeats exactly. Callees with equal counts share a row. Those without a
partner, such as the targets of indirect calls, share the last row.
"""

import argparse
import csv
import re
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import harness

CALL = re.compile(r"\s*(?P<guard>@!?U?P\d\s+)?CALL\S*\s+(?P<target>[^;]*)")
WARPS_COLUMN = "Instructions Executed"
THREADS_COLUMN = "Predicated-On Thread Instructions Executed"


@dataclass
class Calls:
    """By warp the count is a range: ncu counts a guarded CALL even if no lane takes it."""

    names: list[str] = field(default_factory=list)
    by_thread: int = 0
    fewest_by_warp: int = 0
    most_by_warp: int = 0

    def add(self, other: "Calls") -> None:
        self.names += [name for name in other.names if name not in self.names]
        self.by_thread += other.by_thread
        self.fewest_by_warp += other.fewest_by_warp
        self.most_by_warp += other.most_by_warp


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--kernel", metavar="REGEX", help="searched in the name, without namespace")
    parser.add_argument("--launch-skip", metavar="N")
    parser.add_argument("--launch-count", metavar="N")
    parser.add_argument("--ncu", default="ncu")
    kept = "read if it exists, and made otherwise"
    parser.add_argument("--ncu-csv", type=Path, metavar="FILE", help=f"ncu's raw output: {kept}")
    parser.add_argument("--profile", type=Path, metavar="X.wgp", help=f"our profile: {kept}")
    parser.add_argument(
        "--tolerance",
        type=float,
        default=2,
        metavar="PERCENT",
        help="the script fails if the totals differ by more (default: %(default)s)",
    )
    harness.add_common_arguments(parser)
    options = parser.parse_args()
    saved = all(path and path.exists() for path in (options.ncu_csv, options.profile))
    if not options.command and not saved:
        parser.error("a program is needed, unless both --ncu-csv and --profile exist")
    return options


def launch_flags(options: argparse.Namespace) -> list[str]:
    flags = ["--launch-skip", options.launch_skip] if options.launch_skip else []
    return flags + (["--launch-count", options.launch_count] if options.launch_count else [])


def run_ncu(options: argparse.Namespace, folder: Path) -> str:
    report = str(folder / "counts.ncu-rep")
    kernel = ["--kernel-name", f"regex:{options.kernel}"] if options.kernel else []
    collect = ["--clock-control", "none", "--section", "SourceCounters", "--export", report]
    harness.run([options.ncu, *collect, *kernel, *launch_flags(options), *options.command])
    show = ["--import", report, "--page", "source", "--print-source", "sass", "--csv"]
    return harness.run([options.ncu, *show]).stdout


def callees_in_ncu(source_page: str) -> list[Calls]:
    callees: dict[str, Calls] = defaultdict(Calls)
    columns: list[int] = []
    for row in csv.reader(source_page.splitlines()):
        if "Source" in row:  # each launch has its own heading
            if WARPS_COLUMN not in row or THREADS_COLUMN not in row:
                sys.exit(f"ncu's source page has no executed counts, only {row}")
            columns = [row.index(name) for name in ("Source", WARPS_COLUMN, THREADS_COLUMN)]
        elif columns and len(row) > max(columns) and (call := CALL.match(row[columns[0]])):
            warps, threads = (int(float(row[i].replace(",", "") or 0)) for i in columns[1:])
            fewest = -(-threads // 32) if call["guard"] else warps
            target = call["target"].strip()
            callees[target].add(Calls([target], threads, fewest, min(warps, threads)))
    return [calls for calls in callees.values() if calls.by_thread > 0]


def callees_in_profile(functions: list[harness.Row]) -> list[Calls]:
    callees: dict[str, Calls] = defaultdict(Calls)
    for row in functions:
        if row["function"] != row["kernel"]:
            name, warps = row["function"], row["warp_calls"]
            callees[name].add(Calls([name.split("(")[0] or name], row["calls"], warps, warps))
    return list(callees.values())


def pair_up(ours: list[Calls], theirs: list[Calls]) -> list[tuple[Calls, Calls]]:
    def with_count(callees: list[Calls], by_thread: int) -> list[Calls]:
        return [calls for calls in callees if calls.by_thread == by_thread]

    pairs = []
    unpaired = (Calls(["unpaired:"]), Calls())
    for by_thread in sorted({calls.by_thread for calls in ours + theirs}, reverse=True):
        sides = with_count(ours, by_thread), with_count(theirs, by_thread)
        pair = (Calls(), Calls()) if len(sides[0]) == len(sides[1]) else unpaired
        for total, side in zip(pair, sides):
            for calls in side:
                total.add(calls)
        if pair is not unpaired:
            pairs.append(pair)
    return pairs + ([unpaired] if unpaired[0].by_thread or unpaired[1].by_thread else [])


def percent_outside(ours: Calls, theirs: Calls) -> float:
    nearest = min(max(ours.most_by_warp, theirs.fewest_by_warp), theirs.most_by_warp)
    return 100 * (ours.most_by_warp - nearest) / max(nearest, 1)


def print_row(name: str, ours: Calls, theirs: Calls) -> None:
    ncu = f"{theirs.most_by_warp:,}"
    if theirs.fewest_by_warp != theirs.most_by_warp:
        ncu = f"{theirs.fewest_by_warp:,}-{ncu}"
    print(
        f"{ours.by_thread:>14,} {theirs.by_thread:>14,} {ours.most_by_warp:>12,} {ncu:>22} "
        f"{percent_outside(ours, theirs):>+9.2f}%  {name[:160]}"
    )


def main() -> None:
    options = parse_arguments()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source_page = options.ncu_csv or folder / "source.csv"
        if not source_page.exists():
            source_page.write_text(run_ncu(options, folder))
        profile = options.profile or folder / "run.wgp"
        if not profile.exists():
            flags = (["--kernel", options.kernel] if options.kernel else []) + launch_flags(options)
            flags.append("--no-inlined")  # ncu counts only CALL instructions
            harness.run(harness.record_command(options.warpglass, profile, flags, options.command))
        theirs = callees_in_ncu(source_page.read_text())
        ours = callees_in_profile(harness.read_tables(options.warpglass, profile)["functions"])
    if not theirs:
        sys.exit("ncu's source page shows no executed CALL; keep it with --ncu-csv to see why")

    print(f"{'by thread':>14} {'ncu':>14} {'by warp':>12} {'ncu':>22} {'difference':>10}  callee")
    our_total, their_total = Calls(), Calls()
    for our_calls, their_calls in pair_up(ours, theirs):
        print_row(" ".join(our_calls.names), our_calls, their_calls)
        our_total.add(our_calls)
        their_total.add(their_calls)
    print_row("total", our_total, their_total)
    if abs(percent_outside(our_total, their_total)) > options.tolerance:
        sys.exit(f"the totals differ by more than {options.tolerance}%")


if __name__ == "__main__":
    main()
