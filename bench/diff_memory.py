#!/usr/bin/env python3
"""Measures `diff` on 3,000 kernels, each with all the metrics of ncu's `--set full`.

Fails if comparing two such files takes over 2.5 times the memory of reporting one.
"""

import argparse
import csv
import sys
import tempfile
from pathlib import Path

from harness import COST_HEADINGS, add_warpglass_argument, measure

RAW_PAGE = Path(__file__).resolve().parent.parent / "tests/rules/fixtures/ncu-raw.csv"
KERNELS = 3000


def write_many_kernels(path: Path) -> None:
    with RAW_PAGE.open(newline="") as page:
        titles, units, *launches = csv.reader(page)
    with path.open("w", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerows([titles, units])
        for number in range(KERNELS):
            row = list(launches[number % len(launches)])
            row[titles.index("ID")] = str(number)
            row[titles.index("Kernel Name")] += f"_{number}"
            writer.writerow(row)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_warpglass_argument(parser)
    warpglass = parser.parse_args().warpglass
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "kernels.csv"
        write_many_kernels(path)
        print(COST_HEADINGS)
        report = measure("report", [warpglass, "report", str(path)])
        diff = measure("diff", [warpglass, "diff", str(path), str(path), "--fail-above", "5%"])
    if diff.peak_mib > 2.5 * report.peak_mib:
        sys.exit("the target is missed")


if __name__ == "__main__":
    main()
