#!/usr/bin/env python3
"""Compares `record --limiter` with versions of the same kernels that were edited in the source.

    bench/limiter.py [--programs FOLDER]

It ends with status 1 if a time differs by more than 10%.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from harness import Row, read_tables, run

EXAMPLES = ("tree-sum", "balanced", "arithmetic", "uncoalesced")
TIMES = ("full_ns", "memory_only_ns", "math_only_ns")
TOLERANCE = 0.10


def experiments(programs: Path) -> dict[tuple[str, str], Row]:
    """By the kernel's name and block size."""
    warpglass = str(programs / "warpglass")
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder) / "run.wgp"
        program = [str(programs / "bottlenecks"), *EXAMPLES]
        run([warpglass, "record", "--limiter", "-o", str(profile), "--", *program])
        rows = read_tables(warpglass, profile)["limiter"]
    return {(row["kernel"].split("(")[0], row["block"].split("x")[0]): row for row in rows}


def compare(line: str, found: dict[tuple[str, str], Row]) -> bool:
    kernel, block, *by_hand = line.split()
    row = found[kernel, block]
    if row["declined"]:
        sys.exit(f"{kernel} was declined: {row['declined']}")
    errors = [row[time] / float(edited) - 1 for time, edited in zip(TIMES, by_hand)]
    cells = (
        f"{row[time] / 1000:8.1f} {float(edited) / 1000:7.1f} {error:+6.1%}"
        for time, edited, error in zip(TIMES, by_hand, errors)
    )
    is_met = all(abs(error) <= TOLERANCE for error in errors)
    print(f"{kernel:20}{block:>5}{''.join(cells)}  {row['verdict']}{'' if is_met else '  MISSED'}")
    return is_met


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    default = Path(__file__).resolve().parent.parent / "build/bin"
    parser.add_argument("--programs", type=Path, default=default, help="default: %(default)s")
    programs = parser.parse_args().programs
    found = experiments(programs)
    print(f"{'us: --limiter, by hand':25}{'full':>23}{'memory only':>23}{'math only':>23}")
    edited = run([str(programs / "limiter_by_hand")]).stdout.splitlines()
    sys.exit(0 if all([compare(line, found) for line in edited]) else 1)


if __name__ == "__main__":
    main()
