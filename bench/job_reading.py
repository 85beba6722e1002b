#!/usr/bin/env python3
"""Times the report of a job of copies of a real training rank: taskset -c 0,1 bench/job_reading.py

Fails if the first report of 1,024 ranks takes over 20 s or 1 GiB, or the second over 2 s. With
--larger, it also fails if ten times the ranks or the length take over eleven times as long, or if
the longer run takes more memory. Those two need 14 GB of disk.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from harness import COST_HEADINGS, Cost, measure, run

ROOT = Path(__file__).resolve().parent.parent
LAUNCHES = 50_000
# The peak differs by this much between runs.
MEMORY_NOISE = 1.05


def report_twice(options: argparse.Namespace, ranks: int, launches: int) -> tuple[Cost, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        job = f"{folder}/job.wgp"
        maker = str(options.build / "bin/large_timeline")
        run([maker, job, str(ranks), options.real, str(launches)])
        os.sync()
        report = [str(options.build / "bin/warpglass"), "report", job]
        return measure(f"{ranks} ranks of {launches} launches", report), measure("  again", report)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="default: %(default)s")
    parser.add_argument(
        "--real",
        default=str(ROOT / "tests/python/recordings/llama.wgp"),
        help="the recording whose steps are repeated; default: %(default)s",
    )
    parser.add_argument("--ranks", type=int, default=1024, help="default: %(default)s")
    parser.add_argument("--larger", action="store_true", help="also ten times each")
    options = parser.parse_args()

    print(COST_HEADINGS)
    first, second = report_twice(options, options.ranks, LAUNCHES)
    is_met = first.wall_s <= 20 and first.peak_mib <= 1024 and second.wall_s <= 2
    if options.larger:
        wider, _ = report_twice(options, 10 * options.ranks, LAUNCHES)
        longer, _ = report_twice(options, options.ranks, 10 * LAUNCHES)
        print(
            f"Ten times the ranks take {wider.wall_s / first.wall_s:.1f} times as long. Ten times "
            f"the length takes {longer.wall_s / first.wall_s:.1f} times as long, and "
            f"{longer.peak_mib / first.peak_mib:.2f} times the memory."
        )
        is_met &= max(wider.wall_s, longer.wall_s) <= 11 * first.wall_s
        is_met &= longer.peak_mib <= MEMORY_NOISE * first.peak_mib
    if not is_met:
        sys.exit("a target is missed")


if __name__ == "__main__":
    main()
