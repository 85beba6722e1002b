#!/usr/bin/env python3
"""What recording the timeline costs, beside nsys, and whether it agrees with torch.profiler."""

import argparse
import csv
import io
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import Row, add_nsys_argument, add_warpglass_argument, nsys_prefix, run

BENCH = Path(__file__).resolve().parent
PARTS = ["launch", "start", "many", "replay", "eager", "graphs", "jax"]
# workloads.py idles longer than this before the steps that are counted.
PAUSE_NS = 250_000_000


class Tools:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.warpglass: str = options.warpglass
        self.profile = folder / "run.wgp"
        self.prefixes: dict[str, list[str]] = {
            "plain": [],
            "warpglass": [self.warpglass, "record", "-o", str(self.profile), "--"],
        }
        if options.nsys:
            self.prefixes["nsys"] = nsys_prefix(options.nsys, folder)

    def measure(self, tool: str, command: list[str], prefix: list[str] | None = None) -> Row:
        """What the program printed, and the wall time. nsys may fail after it, at its report."""
        start = time.perf_counter()
        result = subprocess.run(
            (prefix or self.prefixes[tool]) + command, capture_output=True, text=True
        )
        wall_s = time.perf_counter() - start
        lines = [line for line in result.stdout.splitlines() if line.startswith("{")]
        if not lines or (result.returncode != 0 and not tool.startswith("nsys")):
            sys.exit(f"{command[0]} failed under {tool}:\n{result.stdout}{result.stderr}")
        if tool == "warpglass" and "incomplete" in result.stderr:
            sys.exit(result.stderr)
        return {"wall_s": wall_s, **json.loads(lines[-1])}

    def compare(
        self,
        command: list[str],
        fields: list[str],
        rounds: int,
        prefixes: dict[str, list[str]] | None = None,
    ) -> None:
        prefixes = prefixes or self.prefixes
        rows: dict[str, list[Row]] = {tool: [] for tool in prefixes}
        for _ in range(rounds):
            for tool, prefix in prefixes.items():
                rows[tool].append(self.measure(tool, command, prefix))
        for field in fields:
            plain = statistics.median(row[field] for row in rows["plain"])
            for tool in prefixes:
                seen = [row[field] for row in rows[tool]]
                median = statistics.median(seen)
                print(
                    f"  {tool:10} {field} {median:7.3f} ({min(seen):.3f} to {max(seen):.3f}),"
                    f" {median - plain:+.3f}"
                )

    def last_kernels(self) -> list[int]:
        """The durations of the recorded kernels after the last pause."""
        export = [self.warpglass, "export", str(self.profile), "--format=csv", "--table=launches"]
        table = run(export)
        rows = csv.DictReader(io.StringIO(table.stdout))
        durations: list[int] = []
        previous = 0
        for start, duration in sorted((int(r["start_ns"]), int(r["duration_ns"])) for r in rows):
            if start - previous > PAUSE_NS:
                durations.clear()
            durations.append(duration)
            previous = start
        return durations


def graph_replays(tools: Tools, rounds: int) -> None:
    """A graph of small kernels, timed by its nodes and as a whole."""
    command = [str(Path(tools.warpglass).with_name("graph_cost"))]
    prefixes = dict(tools.prefixes)
    prefixes["whole"] = [*prefixes["warpglass"][:-1], "--graphs=whole", "--"]
    if "nsys" in prefixes:
        prefixes["nsys whole"] = [word.replace("=node", "=graph") for word in prefixes["nsys"]]
    tools.compare(command, ["awaited_us", "queued_us"], rounds, prefixes)


def many_launches(tools: Tools, launch_cost: str) -> None:
    launches = 5_000_000
    seen = tools.measure("warpglass", [launch_cost, "50", str(launches // 50)])
    size = sum(file.stat().st_size for file in tools.profile.glob("*.wgc"))
    print(
        f"  {size / launches:.1f} bytes a launch; peak memory {seen['early_kib'] / 1024:.0f} MiB"
        f" after 600,000 launches and {seen['peak_kib'] / 1024:.0f} MiB after 5 million"
    )


def workload(tools: Tools, name: str, batch: int) -> None:
    command = [sys.executable, str(BENCH / "timeline/workloads.py"), name, f"--batch={batch}"]
    # It times its steps before torch.profiler starts.
    plain = tools.measure("plain", [*command, "--torch-profiler"])
    print(f"  plain      {plain['step_ms']:.3f} ms a step")
    for tool in list(tools.prefixes)[1:]:
        step_ms = tools.measure(tool, command)["step_ms"]
        print(f"  {tool:10} {step_ms:.3f} ms a step, {step_ms / plain['step_ms'] - 1:+.1%}")
    durations = tools.last_kernels()
    kernel_ms = sum(durations) / 1e6
    print(f"  torch.profiler: {plain['kernels']} kernels, {plain['kernel_ms']:.3f} ms")
    print(
        f"  warpglass:      {len(durations)} kernels, {kernel_ms:.3f} ms,"
        f" {kernel_ms / plain['kernel_ms'] - 1:+.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all")
    add_warpglass_argument(parser)
    add_nsys_argument(parser)
    parser.add_argument("--rounds", type=int, default=3, help="of launch, start and replay")
    parser.add_argument("--batch", type=int, default=128, help="of the training loops")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="copy each part's profile here")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part named {unknown.pop()}")
    launch_cost = str(Path(options.warpglass).parent / "launch_cost")
    with tempfile.TemporaryDirectory() as folder:
        tools = Tools(options, Path(folder))
        for part in options.parts or PARTS:
            print(part, flush=True)
            if part == "launch":
                tools.compare([launch_cost, "21", "2000"], ["launch_us"], options.rounds)
            elif part == "start":
                tools.compare([launch_cost, "1", "1"], ["wall_s"], options.rounds)
            elif part == "many":
                many_launches(tools, launch_cost)
            elif part == "replay":
                graph_replays(tools, options.rounds)
            else:
                workload(tools, part, options.batch)
            if options.keep:
                shutil.copytree(tools.profile, options.keep / f"{part}.wgp")


if __name__ == "__main__":
    main()
