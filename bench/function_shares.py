#!/usr/bin/env python3
"""Compares each real function's share of the time, in every way of tracing, with PC sampling's.

    bench/function_shares.py -- ./qs -i INPUT

Inlined code counts to the function that holds it, and a folded function to its callers.
"""

import argparse
import sys
from collections import Counter, defaultdict

import harness
from inlined_shares import record, short_name

MODES = ["--calls", "--calls --no-inlined", "--calls=light"]
MAIN_SHARE = 5.0  # percent
MOST_POINTS = 5.0

Shares = dict[str, float]


def in_percent(amounts: Shares) -> Shares:
    return {name: 100 * amount / sum(amounts.values()) for name, amount in amounts.items()}


def traced_shares(tree: list[harness.Row]) -> tuple[Shares, dict[str, Counter[str]]]:
    """Also gives each folded function's calls, by caller."""
    holders: dict[int, str] = {}
    times: Shares = defaultdict(float)
    callers: dict[str, Counter[str]] = defaultdict(Counter)
    for row in tree:
        name = short_name(row["function"])
        holder = holders[row["parent"]] if row["inlined"] or row["folded"] else name
        holders[row["node"]] = holder
        times[holder] += row["exclusive_warp_ns"]
        if row["folded"]:
            callers[name][holder] += row["warp_calls"]
    return in_percent(times), callers


def folded_like(shares: Shares, callers: dict[str, Counter[str]]) -> Shares:
    result = defaultdict(float, shares)
    for name, calls in callers.items():
        share = result.pop(name, 0.0)
        for caller, count in calls.items():
            result[caller] += share * count / calls.total()
    return result


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    harness.add_common_arguments(parser)
    options = parser.parse_args()
    if not options.command:
        parser.error("a program is needed")

    samples: Shares = defaultdict(float)
    for row in record(options.warpglass, "--samples", options.command)["source_functions"]:
        if not row["inlined"]:
            samples[short_name(row["function"])] += row["inclusive_samples"]
    worst = 0.0
    for mode in MODES:
        traced, callers = traced_shares(record(options.warpglass, mode, options.command)["tree"])
        sampled = folded_like(in_percent(samples), callers)
        print(f"{mode:44} {'traced':>8} {'sampled':>8}")
        for name in sorted({*traced, *sampled}, key=lambda name: -sampled[name]):
            pair = traced.get(name, 0.0), sampled[name]
            if max(pair) >= MAIN_SHARE:
                print(f"  {name[:42]:42} {pair[0]:8.1f} {pair[1]:8.1f}")
                worst = max(worst, abs(pair[0] - pair[1]))
    print(f"largest difference from sampling: {worst:.1f} points")
    if worst > MOST_POINTS:
        sys.exit(f"that is more than {MOST_POINTS:.0f}")


if __name__ == "__main__":
    main()
