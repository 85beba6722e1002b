#!/usr/bin/env python3
"""Measures what call tracing costs a program, and what its report costs.

    bench/overhead.py -- build/bin/call_cost short

Where it has been built, the Sanitizer-API tracer of bench/sanitizer runs beside it.
"""

import argparse
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import harness

MILLISECONDS_IN = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}


class Timing(NamedTuple):
    kernel_ms: float
    wall_ms: float
    output: str


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--kernel-time",
        metavar="REGEX",
        default=r"kernel time: (\S+)",
        help="its first group is a kernel time in the program's output; all matches are summed "
        "(default: %(default)s)",
    )
    parser.add_argument("--unit", choices=MILLISECONDS_IN, default="ms", help="of that time")
    parser.add_argument("--runs", type=int, default=5, help="of each kind (default: %(default)s)")
    parser.add_argument(
        "--record-flags",
        action="append",
        metavar="FLAGS",
        help="as in --record-flags='--kernel step'; may be repeated, to compare ways of tracing",
    )
    parser.add_argument(
        "--same", metavar="REGEX", help="what it matches must be the same in the output of all runs"
    )
    parser.add_argument("--no-report", action="store_true", help="do not time the report")
    harness.add_common_arguments(parser)
    options = parser.parse_args()
    if not options.command or options.runs < 1:
        parser.error("a program and at least one run are needed")
    try:
        options.kernel_time = re.compile(options.kernel_time, re.MULTILINE)
    except re.error as error:
        parser.error(f"--kernel-time: {error}")
    if options.kernel_time.groups == 0:
        parser.error("--kernel-time needs a group around the number")
    return options


def time_run(command: list[str], kernel_time: re.Pattern[str], unit: str) -> Timing:
    start = time.perf_counter()
    result = harness.run(command)
    wall_ms = (time.perf_counter() - start) * 1e3
    output = result.stdout + result.stderr
    times = [float(match[1]) for match in kernel_time.finditer(output)]
    if not times:
        sys.exit(f"nothing matches {kernel_time.pattern!r} in:\n{output[-2000:]}")
    return Timing(sum(times) * MILLISECONDS_IN[unit], wall_ms, output)


def time_in_turn(commands: list[list[str]], options: argparse.Namespace) -> list[list[Timing]]:
    """Gives each command's runs. They take turns, so that drift affects all alike."""
    timings: list[list[Timing]] = [[] for _ in commands]
    for _ in range(options.runs):
        for command, runs in zip(commands, timings):
            runs.append(time_run(command, options.kernel_time, options.unit))
    return timings


def print_comparison(name: str, untraced: list[float], traced: list[float]) -> None:
    def summary(times: list[float]) -> str:
        return f"{statistics.median(times):.3f} ms ({min(times):.3f} to {max(times):.3f})"

    ratio = statistics.median(traced) / statistics.median(untraced)
    print(f"{name}: untraced {summary(untraced)}, traced {summary(traced)}, {ratio:.2f}x")


def print_timings(label: str, untraced: list[Timing], traced: list[Timing]) -> None:
    print_comparison(
        f"{label} kernel", [t.kernel_ms for t in untraced], [t.kernel_ms for t in traced]
    )
    print_comparison(f"{label} wall", [t.wall_ms for t in untraced], [t.wall_ms for t in traced])


def peer_command(options: argparse.Namespace) -> list[str] | None:
    library = Path(options.warpglass).resolve().parent.parent / "lib/libsanitizer_tracer.so"
    return ["env", f"LD_PRELOAD={library}", *options.command] if library.exists() else None


def print_peer(untraced: list[Timing], traced: list[Timing]) -> None:
    count = re.search(r"sanitizer tracer: (\d+) records", traced[-1].output)
    if count is None:
        return print("no peer: it counts its records only when the program synchronises a stream")
    print_timings("Sanitizer API", untraced, traced)
    print(f"Sanitizer API records: {int(count[1]):,}, none of them moved to the host")


def check_same(pattern: str, timings: list[list[Timing]]) -> None:
    results = {
        tuple(re.findall(pattern, run.output, re.MULTILINE)) for runs in timings for run in runs
    }
    if len(results) != 1 or results == {()}:
        sys.exit(f"the runs do not agree in {pattern!r}, or nothing matches it: {results}")
    print(f"all runs agree in {len(results.pop())} results")


def print_profile_size(warpglass: str, profile: Path, kernel_ms: float) -> int:
    """Gives the number of records."""
    tables = harness.read_tables(warpglass, profile)
    records = sum(launch["records"] for launch in tables["launches"])
    if records == 0:
        sys.exit("the profile holds no records")
    size = sum(file.stat().st_size for file in profile.iterdir())
    waits = sum(loss["count"] for loss in tables["losses"] if loss["kind"] == "buffer_wait")
    print(f"records: {records:,} in {len(tables['launches']):,} launches")
    called = [row for row in tables["tree"] if row["depth"] and not row["inlined"]]
    warp_calls = sum(row["warp_calls"] for row in called)
    print(f"calls by threads: {sum(row['calls'] for row in called):,}")
    print(f"calls by warps: {warp_calls:,}, {warp_calls / kernel_ms / 1e3:.0f} million a second")
    print(f"on disk: {size:,} bytes, {size / records:.2f} a record")
    print(f"buffer waits: {waits:,}")
    return int(records)


def report_cost(warpglass: str, profile: Path, cores: list[int]) -> tuple[float, int]:
    """In seconds and MiB."""
    start = time.perf_counter()
    report = subprocess.Popen(
        [warpglass, "report", str(profile)],
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )
    _, status, usage = os.wait4(report.pid, 0)
    seconds = time.perf_counter() - start
    report.returncode = os.waitstatus_to_exitcode(status)
    if report.returncode != 0:
        sys.exit(f"the report ended with status {report.returncode}")
    return seconds, usage.ru_maxrss // 1024


def print_profile(options: argparse.Namespace, profile: Path, kernel_ms: float) -> None:
    cores = sorted(os.sched_getaffinity(0))
    counts = [] if options.no_report else sorted({min(2, len(cores)), len(cores)})
    # Before this process grows: a child's peak memory starts at its parent's size.
    costs = [report_cost(options.warpglass, profile, cores[:count]) for count in counts]
    records = print_profile_size(options.warpglass, profile, kernel_ms)
    for count, (seconds, mib) in zip(counts, costs):
        rate = records / seconds / 1e6
        print(f"report on {count} cores: {seconds:.2f} s, {rate:.0f} million a second, {mib} MiB")


def main() -> None:
    options = parse_arguments()
    ways = options.record_flags or [""]
    peer = peer_command(options)
    with tempfile.TemporaryDirectory() as folder:
        profiles = [Path(folder) / f"{number}.wgp" for number in range(len(ways))]
        records = [
            harness.record_command(options.warpglass, profile, shlex.split(flags), options.command)
            for profile, flags in zip(profiles, ways)
        ]
        harness.run(options.command)  # warms the file cache and the GPU
        timings = time_in_turn([options.command, *records, *([peer] if peer else [])], options)

        print(f"{shlex.join(options.command)}: median (range) of {options.runs} runs")
        if options.same:
            check_same(options.same, timings)
        for flags, profile, traced in zip(ways, profiles, timings[1:]):
            print_timings(f"Warpglass {flags}".strip(), timings[0], traced)
            print_profile(options, profile, traced[-1].kernel_ms)
    if peer:
        print_peer(timings[0], timings[-1])
    else:
        print("no peer: libsanitizer_tracer.so has not been built")


if __name__ == "__main__":
    main()
