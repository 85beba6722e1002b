#!/usr/bin/env python3
"""Times the reading of large timelines: taskset -c 0,1 bench/timeline_reading.py

Fails if 5 million launches take over 5 s to report, or if a rank of 1,024 costs over 1.5 times as
much as a rank of 128.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from harness import COST_HEADINGS, measure, run

ROOT = Path(__file__).resolve().parent.parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="default: %(default)s")
    parser.add_argument("--launches", help="a recording of 5 million; by default one is made up")
    parser.add_argument(
        "--ranks",
        default=str(ROOT / "examples/recordings/transport-ranks.wgp"),
        help="the recording whose ranks are copied; default: %(default)s",
    )
    parser.add_argument("--exports", action="store_true", help="time every export too")
    options = parser.parse_args()
    warpglass = str(options.build / "bin/warpglass")
    maker = str(options.build / "bin/large_timeline")

    print(COST_HEADINGS)
    with tempfile.TemporaryDirectory() as folder:
        many = options.launches or f"{folder}/launches.wgp"
        if not options.launches:
            run([maker, many, "5000000"])
        report = measure("5 million launches: report", [warpglass, "report", many], 3)
        exports = {"csv": ["--table", "launches"]}
        if options.exports:
            exports |= {name: ["-o", f"{folder}/{name}"] for name in ("perfetto", "sqlite")}
        for name, flags in exports.items():
            measure(
                f"  export --format {name}", [warpglass, "export", many, "--format", name, *flags]
            )

        rank_s = {}
        for ranks in (128, 256, 512, 1024):
            job = Path(folder) / f"{ranks}.wgp"
            run([maker, str(job), str(ranks), options.ranks])
            size = sum(file.stat().st_size for file in job.iterdir())
            label = f"{ranks} ranks, {size / 1e6:.1f} MB: report"
            rank_s[ranks] = measure(label, [warpglass, "report", str(job)], 3).cpu_s / ranks
    growth = rank_s[1024] / rank_s[128]
    print(f"A rank of 1,024 takes {growth:.2f} times the CPU time of a rank of 128.")
    if report.wall_s > 5 or growth > 1.5:
        sys.exit("a target is missed")


if __name__ == "__main__":
    main()
