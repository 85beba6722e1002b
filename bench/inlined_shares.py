#!/usr/bin/env python3
"""Compares the traced shares of a program's inlined functions with those of PC sampling.

    bench/inlined_shares.py --separate build/bin/transport \\
        -- build/tests/gpu/programs/transport_inlined
"""

import argparse
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import harness

MAIN_SHARE = 2.0  # percent of the kernel's time, from which a function counts as a main one


def short_name(function: str) -> str:
    return re.sub(r"\(.*", "", function.replace("(anonymous namespace)::", ""))


def shares(rows: list[harness.Row], inclusive: str, exclusive: str) -> dict[str, float]:
    """In percent, each with the functions that it calls."""
    total = sum(row[exclusive] for row in rows)
    result: dict[str, float] = defaultdict(float)
    for row in rows:
        result[short_name(row["function"])] += 100 * row[inclusive] / total
    return result


def record(warpglass: str, what: str, command: list[str]) -> dict[str, list[harness.Row]]:
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder) / "run.wgp"
        harness.run([warpglass, "record", *what.split(), "-o", str(profile), "--", *command])
        return harness.read_tables(warpglass, profile)


def traced_shares(warpglass: str, command: list[str]) -> dict[str, float]:
    functions = record(warpglass, "--calls", command)["functions"]
    return shares(functions, "inclusive_warp_ns", "exclusive_warp_ns")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--separate", required=True, metavar="PROGRAM", help="the same program, with real calls"
    )
    harness.add_common_arguments(parser)
    options = parser.parse_args()
    if not options.command:
        parser.error("a program is needed")

    separate = traced_shares(options.warpglass, [options.separate, *options.command[1:]])
    inlined = traced_shares(options.warpglass, options.command)
    functions = record(options.warpglass, "--samples", options.command)["source_functions"]
    sampled = shares(functions, "inclusive_samples", "samples")

    print(f"{'inclusive share, %':44} {'separate':>8} {'inlined':>8} {'sampled':>8}")
    for name in sorted(set(separate) | set(inlined), key=lambda name: -sampled.get(name, 0)):
        cells = [
            f"{each[name]:.1f}" if name in each else "-" for each in (separate, inlined, sampled)
        ]
        print(f"{name[:44]:44} " + " ".join(f"{cell:>8}" for cell in cells))
    worst = max(abs(share - sampled.get(name, 0)) for name, share in inlined.items())
    print(f"largest difference from sampling: {worst:.1f} points")
    missing = [
        name for name, share in separate.items() if share >= MAIN_SHARE and name not in inlined
    ]
    if missing:
        sys.exit(f"main functions that the inlined build does not show: {', '.join(missing)}")


if __name__ == "__main__":
    main()
