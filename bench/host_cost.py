#!/usr/bin/env python3
"""What `record --cpu` costs a launch and a PyTorch loop, beside the plain timeline.

The loop's kernels are tiny, so the host sets its pace, which is the worst case. Its weights must
come out the same, bit for bit, in each run.
"""

import argparse
import hashlib
import importlib
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from harness import Row, add_warpglass_argument, read_tables, run


def train() -> Row:
    torch: Any = importlib.import_module("torch")
    nn = torch.nn
    torch.manual_seed(0)
    model = nn.Sequential(*(nn.Sequential(nn.Linear(256, 256), nn.Tanh()) for _ in range(8))).cuda()
    inputs = torch.randn(64, 256, device="cuda")
    milliseconds = []
    for _ in range(21):
        start = time.perf_counter()
        for _ in range(20):
            model.zero_grad()
            (model(inputs) - inputs).square().mean().backward()
            with torch.no_grad():
                for weights in model.parameters():
                    weights.sub_(weights.grad, alpha=0.1)
        torch.cuda.synchronize()
        milliseconds.append((time.perf_counter() - start) * 1e3 / 20)
    values = b"".join(weights.detach().cpu().numpy().tobytes() for weights in model.parameters())
    return {"step_ms": statistics.median(milliseconds), "sha1": hashlib.sha1(values).hexdigest()}


def describe_stacks(tree: list[Row]) -> str:
    def total(column: str, function: str | None = None) -> int:
        if function is None:
            return sum(row[column] for row in tree if row["depth"] == 0)
        return sum(row[column] for row in tree if row["function"] == function)

    return (
        f"{total('samples', '[cut stack]')} of {total('samples')} samples are cut; of "
        f"{total('launches')} launches {total('launches', '[cut stack]')} are cut and "
        f"{total('launches', '[no host stack]')} have no stack"
    )


def compare(warpglass: str, command: list[str], figure: str, repeats: int, folder: Path) -> None:
    profile = folder / f"{figure}.wgp"
    record = [warpglass, "record", "-o", str(profile)]
    ways: dict[str, list[str]] = {
        "alone": [],
        "record": [*record, "--"],
        "record --cpu": [*record, "--cpu", "--"],
    }
    results: dict[str, list[Row]] = {way: [] for way in ways}
    for _ in range(repeats):
        for way, prefix in ways.items():
            start = time.perf_counter()
            result = json.loads(run([*prefix, *command]).stdout)
            results[way].append(result | {"run_s": time.perf_counter() - start})
    for way, rows in results.items():
        figures = ", ".join(f"{row[figure]:.3f}" for row in rows)
        seconds = statistics.median(row["run_s"] for row in rows)
        print(f"{way:14}{figure} {figures}; the run takes {seconds:.2f} s")
    if len({row.get("sha1") for rows in results.values() for row in rows}) != 1:
        sys.exit("the results differ between the runs")
    print(describe_stacks(read_tables(warpglass, profile)["host_tree"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_warpglass_argument(parser)
    parser.add_argument("workload", choices=["launch", "pytorch", "train"], help="train: the loop")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the last profile")
    options = parser.parse_args()
    if options.workload == "train":
        print(json.dumps(train()))
        return
    if options.workload == "launch":
        command = [str(Path(options.warpglass).with_name("launch_cost")), "15", "4000"]
    else:
        command = [sys.executable, __file__, "train"]
    figure = "launch_us" if options.workload == "launch" else "step_ms"
    with tempfile.TemporaryDirectory() as scratch:
        compare(options.warpglass, command, figure, options.repeats, options.keep or Path(scratch))


if __name__ == "__main__":
    main()
