#!/usr/bin/env python3
"""Times the report of large traces: taskset -c 0,1 bench/trace_reading.py

They are made of copies of a real one, each as a process of its own. Fails under 60 million records
a second, or if ten times the records take over eleven times as long or a quarter more memory.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from harness import COST_HEADINGS, measure, read_tables, run

ROOT = Path(__file__).resolve().parent.parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="default: %(default)s")
    parser.add_argument(
        "--trace",
        type=Path,
        default=ROOT / "examples/recordings/transport.wgp",
        help="a recording of one process with --calls; default: %(default)s",
    )
    parser.add_argument("--records", type=int, default=30_000_000, help="of the smaller profile")
    options = parser.parse_args()
    warpglass = str(options.build / "bin/warpglass")
    each = sum(
        launch["records"] or 0 for launch in read_tables(warpglass, options.trace)["launches"]
    )
    if each == 0:
        sys.exit(f"{options.trace} holds no records of calls")
    copies = max(1, round(options.records / each))

    print(COST_HEADINGS)
    costs = []
    for count in (copies, 10 * copies):
        with tempfile.TemporaryDirectory() as profile:
            run(
                [str(options.build / "bin/large_timeline"), profile, str(count), str(options.trace)]
            )
            label = f"{count * each / 1e6:.0f} million records, {count} copies"
            costs.append(measure(label, [warpglass, "report", profile], 3))
    small, large = costs
    rate = 10 * copies * each / large.wall_s / 1e6
    growth = large.wall_s / small.wall_s
    print(
        f"{rate:.1f} million records a second; ten times as many take {growth:.1f} times as long."
    )
    if rate < 60 or growth > 11 or large.peak_mib > 1.25 * small.peak_mib:
        sys.exit("a target is missed")


if __name__ == "__main__":
    main()
