#!/usr/bin/env python3
"""Compares Warpglass's attribution with torch.profiler's on a Llama: coverage, times and cost.

It needs a GPU, PyTorch, transformers and the module, as in PYTHONPATH=build/python.
"""

import argparse
import ctypes
import itertools
import statistics
import time
from collections import Counter, defaultdict
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import llama
import torch
import warpglass

WARM_UP = 5
# Smaller operators' times vary by more than the limit from one run to the next.
LEAST_SHARE = 0.01


def torch_profiler() -> Any:
    return torch.profiler.profile(with_stack=True, record_shapes=True)


def step_ms(step: llama.Step, steps: int, profiler: AbstractContextManager[Any]) -> float:
    """The median, which leaves out starting, stopping and reading the profile."""
    times = []
    with profiler:
        for _ in range(steps):
            start = time.perf_counter()
            step()
            torch.cuda.synchronize()
            times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times)


def end_cupti() -> None:
    """torch.profiler leaves it in a state that slows all later steps."""
    mapped = Path("/proc/self/maps").read_text().split()
    ctypes.CDLL(next(word for word in mapped if "libcupti" in word)).cuptiFinalize()


def print_cost(step: llama.Step, steps: int, rounds: int) -> None:
    times: dict[str, list[float]] = {"none": [], "warpglass": [], "torch.profiler": []}
    for _ in range(rounds):
        end_cupti()
        times["warpglass"].append(step_ms(step, steps, warpglass.profile()))
        times["none"].append(step_ms(step, steps, nullcontext()))
        times["torch.profiler"].append(step_ms(step, steps, torch_profiler()))
    plain = statistics.median(times["none"])
    for name, each in times.items():
        slower = statistics.median(each) / plain - 1
        print(f"  {name:15} {slower:+7.1%}  ms in a step:", *(f"{ms:.2f}" for ms in each))


def print_coverage(profile: warpglass.Profile) -> None:
    whole = sum(row["total_ns"] for row in profile.rows("kernel_times"))
    for table in "python_lines", "operators":
        share = sum(row["kernel_ns"] for row in profile.rows(table)) / whole
        print(f"  {share:.2%} of the kernels' time is in {table}")


def events_of(step: llama.Step, steps: int, device: str) -> list[Any]:
    peer = torch.profiler.profile()
    step_ms(step, steps, peer)
    events = [event for event in peer.events() if event.device_type.name == device]
    return sorted(events, key=lambda event: float(event.time_range.start))


def operator_times(step: llama.Step, steps: int) -> Counter[str]:
    times: Counter[str] = Counter()
    for event in events_of(step, steps, "CPU"):
        times[event.name] += round(1e3 * event.self_device_time_total)
    return times


def times_in_graph(replay: llama.Step, step: llama.Step, steps: int) -> Counter[str]:
    """torch.profiler knows no operators in a graph, so they are those of a step without one."""
    operators = defaultdict(list)
    for event in events_of(step, 1, "CPU"):
        for kernel in event.kernels:
            operators[kernel.name].append(event.name)
    turns = {kernel: itertools.cycle(names) for kernel, names in operators.items()}
    times: Counter[str] = Counter()
    for event in events_of(replay, steps, "CUDA"):
        name = next(turns[event.name]) if event.name in turns else event.name
        times[name] += round(1e3 * event.time_range.elapsed_us())
    return times


def print_agreement(ours: Counter[str], theirs: Counter[str]) -> None:
    least_ns = LEAST_SHARE * theirs.total()
    print(f"  all: {ours.total() / theirs.total() - 1:+.1%}")
    for name, _ in (ours | theirs).most_common():
        if max(ours[name], theirs[name]) >= least_ns:
            apart = f"{ours[name] / theirs[name] - 1:+.1%}" if theirs[name] else "only ours"
            print(f"  {apart:>9} {theirs[name] / theirs.total():6.1%}  {name[:70]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["eager", "compiled", "decoding"])
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", help="where to keep the profile")
    options = parser.parse_args()
    is_graph = options.case == "decoding"
    unreplayed = llama.decoding() if is_graph else llama.training(options.case == "compiled")
    step = llama.as_graph(unreplayed) if is_graph else unreplayed
    step_ms(step, WARM_UP, nullcontext())
    print(
        f"{options.case}: {step_ms(step, options.steps, nullcontext()):.2f} ms before any profiler"
    )

    torch.cuda.reset_peak_memory_stats()
    profile = warpglass.profile(options.keep)
    step_ms(step, options.steps, profile)
    print_coverage(profile)
    peaks = [row["allocated_bytes"] for row in profile.rows("memory_peaks")]
    print(f"  peak memory: {peaks}, and by PyTorch {torch.cuda.max_memory_allocated()}")
    ours: Counter[str] = Counter()
    for row in profile.rows("operators"):
        ours[row["operator"]] += row["gpu_ns"]

    print_agreement(
        ours,
        times_in_graph(step, unreplayed, options.steps)
        if is_graph
        else operator_times(step, options.steps),
    )
    print_cost(step, options.steps, options.rounds)


if __name__ == "__main__":
    main()
