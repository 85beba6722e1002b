#!/usr/bin/env python3
"""Holds `explain`'s first advice for slow kernels against what their authors changed, and gained.

    bench/advice.py pairs.json --profiles FOLDER

The file lists pairs. Commands run in its folder, and `kinds` are keys of CHANGES below:

    [{"name": "transpose", "kinds": ["coalescing"],
      "slow": {"command": "./transpose", "kernel": "naive"},
      "fast": {"command": "./transpose", "kernel": "tiled"}}]

Profiles that the folder has already are not recorded again, so rules can be scored without a GPU.
"""

import argparse
import json
import re
import shlex
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import harness

# For each kind of change, the advice that names it.
CHANGES = {
    "coalescing": {"uncoalesced", "thread_per_row"},
    "bank_conflicts": {"bank_conflicts"},
    "more_blocks": {"small_grid", "few_warps", "thread_per_row", "tail"},
    "divergence": {"divergence", "lane_imbalance", "partial_warps"},
    "reuse": {"reuse", "l2_traffic"},
    "wider_accesses": {"narrow_accesses", "long_scoreboard", "lg_throttle"},
    "atomics": {"atomic_contention"},
    "barriers": {"barrier"},
    "precision": {"slow_fp64", "conversions"},
    "tensor_cores": {"tensor_cores"},
    "cheaper_arithmetic": {"special_functions", "index_arithmetic", "integer_division"},
    "local_memory": {"spills"},
    "occupancy": {"register_limit", "shared_limit", "register_and_shared_limit", "block_size"},
    "sorting": {"scattered_look_ups", "lane_imbalance", "divergence"},
    "pipelining": {"pipelining", "long_scoreboard"},
}
LEAST_GAIN = 1.1
TOLERANCE = 0.3


class Score(NamedTuple):
    names_change: bool
    has_gain: bool
    is_falsely_healthy: bool


def recorded(
    verb: str, side: harness.Row, profile: Path, options: argparse.Namespace
) -> harness.Row:
    if not profile.exists():
        filters = ["--kernel", side["kernel"]] if verb == "explain" else []
        start = time.perf_counter()
        subprocess.run(
            [
                "timeout",
                "60",
                options.warpglass,
                verb,
                *filters,
                "-o",
                str(profile),
                "--",
                *shlex.split(side["command"]),
            ],
            cwd=options.pairs.parent,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        options.seconds += time.perf_counter() - start
    rules = [f"--rules={folder}" for folder in options.rules]
    report = subprocess.run(
        [options.warpglass, "report", str(profile), "--json", *rules], capture_output=True
    )
    if report.returncode != 0:
        return {}
    document = json.loads(report.stdout)
    return {**document["tables"], "advice": document["advice"]}


def timed_kernel(tables: harness.Row, side: harness.Row) -> harness.Row | None:
    """The row of the costliest kernel that matches."""
    for row in tables.get("kernel_times", []):
        if re.search(
            side["kernel"],
            re.sub(r"\(.*\)$", "", row["kernel"].replace("(anonymous namespace)", "")),
        ):
            found: harness.Row = row
            return found
    return None


def score(pair: harness.Row, options: argparse.Namespace) -> Score | None:
    slow, fast = pair["slow"], pair["fast"]
    folder = options.profiles.resolve()
    explained = recorded("explain", slow, folder / f"{pair['name']}.wgp", options)
    same_run = fast["command"] == slow["command"]
    other = (
        explained
        if same_run
        else recorded("record", fast, folder / f"{pair['name']}-fast.wgp", options)
    )
    before, after = timed_kernel(explained, slow), timed_kernel(other, fast)
    gain = before["min_ns"] / after["min_ns"] if before and after else 0
    if before is None or gain < LEAST_GAIN:
        print(f"{pair['name']:22} {gain:7.2f}  left out, since the change gains too little here")
        return None
    advice = [row for row in explained["advice"] if row["kernel"] == before["kernel"]]
    kind, told = (advice[0]["kind"], advice[0]["gain"] or 1) if advice else ("none", 1)
    healthy = any(
        row["healthy"] for row in explained["verdicts"] if row["kernel"] == before["kernel"]
    )
    result = Score(
        any(kind in CHANGES[change] for change in pair["kinds"]),
        abs(told / gain - 1) <= TOLERANCE,
        healthy and gain >= 1.5,
    )
    marks = " ".join(
        word for word, holds in zip(("named", "near", "HEALTHY"), result, strict=True) if holds
    )
    print(
        f"{pair['name']:22} {gain:7.2f} {told:7.2f} {kind:20} {'+'.join(pair['kinds']):30} {marks}",
        flush=True,
    )
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_warpglass_argument(parser)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--profiles", type=Path, required=True)
    parser.add_argument("--rules", action="append", default=[])
    options = parser.parse_args()
    options.seconds = 0
    options.profiles.mkdir(parents=True, exist_ok=True)
    print(f"{'':22} {'gained':>7} {'told':>7} {'first advice':20} the author's change")
    pairs = json.loads(options.pairs.read_text(encoding="utf-8-sig"))
    scores = [result for pair in pairs if (result := score(pair, options))]
    named, near, healthy = (sum(result[field] for result in scores) for field in range(3))
    print(
        f"Of {len(scores)} pairs, the first advice names the change in {named}, its gain is within "
        f"{TOLERANCE:.0%} in {near}, and {healthy} with 1.5x to gain are called healthy. "
        f"Recording took {options.seconds:.0f} s."
    )


if __name__ == "__main__":
    main()
