"""Running programs and Warpglass, for the benchmark scripts."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

Row = dict[str, Any]

COST_HEADINGS = f"{'':40} {'wall s':>7} {'CPU s':>7} {'peak MiB':>9}"


def add_warpglass_argument(parser: argparse.ArgumentParser) -> None:
    built = Path(__file__).resolve().parent.parent / "build/bin/warpglass"
    parser.add_argument(
        "--warpglass",
        type=lambda name: str(Path(name).absolute()),
        default=str(built),
        help="default: %(default)s",
    )


def add_nsys_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--nsys", default=shutil.which("nsys"), help="the one on PATH; '' for none")


def nsys_prefix(nsys: str, folder: Path) -> list[str]:
    """It records what Warpglass's timeline does."""
    return [
        *(nsys, "profile", "--trace=cuda,nvtx,cublas,cudnn", "--sample=none"),
        *("--cpuctxsw=none", "--cuda-graph-trace=node", "--force-overwrite=true"),
        f"--output={folder / 'nsys'}",
    ]


def add_common_arguments(parser: argparse.ArgumentParser) -> None:
    add_warpglass_argument(parser)
    parser.add_argument("command", nargs="*", help="the program and its arguments, after --")


def run(command: list[str]) -> subprocess.CompletedProcess[str]:
    """Captures the output, and ends the script with it if the command fails."""
    try:
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")
    if result.returncode != 0:
        sys.exit(
            f"{shlex.join(command)} ended with status {result.returncode}:\n"
            f"{result.stdout[-2000:]}{result.stderr[-2000:]}"
        )
    return result


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mib: float


def measure(label: str, command: list[str], repeats: int = 1) -> Cost:
    """Prints and gives the quickest run."""
    costs = []
    for _ in range(repeats):
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            sys.exit(f"{' '.join(command)} failed")
        cpu_s = usage.ru_utime + usage.ru_stime
        costs.append(Cost(time.perf_counter() - start, cpu_s, usage.ru_maxrss / 1024))
    best = min(costs)
    print(f"{label:40} {best.wall_s:7.2f} {best.cpu_s:7.2f} {best.peak_mib:9.0f}", flush=True)
    return best


def record_command(
    warpglass: str, profile: Path, flags: list[str], command: list[str]
) -> list[str]:
    mode = [] if "--phases" in flags else ["--calls"]
    return [warpglass, "record", *mode, "-o", str(profile), *flags, "--", *command]


def read_tables(warpglass: str, profile: Path) -> dict[str, list[Row]]:
    """Ends the script if the profile is incomplete, since its figures would mislead."""
    report = json.loads(run([warpglass, "report", str(profile), "--json"]).stdout)
    tables: dict[str, list[Row]] = report["tables"]
    if not report["complete"]:
        sys.exit("\n".join(["the profile is incomplete:", *(r["text"] for r in tables["losses"])]))
    return tables


def read_commands(file: Path) -> list[list[str]]:
    """One on each line. Lines that start with # are passed over."""
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines()
        return [words for line in lines if (words := shlex.split(line, comments=True))]
    except (OSError, ValueError) as error:
        sys.exit(f"cannot read {file}: {error}")
