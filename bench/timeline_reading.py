#!/usr/bin/env python3
"""Times the reading of a long timeline: taskset -c 0,1 bench/timeline_reading.py

Fails if 5 million launches take over 5 s to report.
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
    parser.add_argument("--exports", action="store_true", help="time every export too")
    options = parser.parse_args()
    warpglass = str(options.build / "bin/warpglass")
    maker = str(options.build / "bin/large_timeline")

    print(COST_HEADINGS)
    with tempfile.TemporaryDirectory() as folder:
        many = options.launches or f"{folder}/launches.wgp"
        if not options.launches:
            run([maker, many, "5000000"])
        for summary in Path(many).glob("*.wgr"):
            summary.unlink()
        report = measure("5 million launches: report", [warpglass, "report", many])
        exports = {"csv": ["--table", "launches"]}
        if options.exports:
            exports |= {name: ["-o", f"{folder}/{name}"] for name in ("perfetto", "sqlite")}
        for name, flags in exports.items():
            measure(
                f"  export --format {name}", [warpglass, "export", many, "--format", name, *flags]
            )
    if report.wall_s > 5:
        sys.exit("a target is missed")


if __name__ == "__main__":
    main()
