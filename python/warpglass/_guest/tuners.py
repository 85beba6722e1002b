"""Keeps every measurement away from the launches that an autotuner times.

Its choice is cached on disk, so a slowed trial would change the program's later runs too.
"""

import functools
from collections.abc import Callable
from typing import Any

from .collector import Collector
from .imports import when_imported

# By module: the classes and their methods that time something.
_TUNERS = {
    "triton.runtime.autotuner": [("Autotuner", "_bench")],
    "torch._inductor.runtime.triton_heuristics": [("CachingAutotuner", "bench")],
    "torch._inductor.runtime.benchmarking": [
        ("TritonBenchmarker", "benchmark_gpu"),
        ("InductorBenchmarker", "benchmark_gpu"),
    ],
}


def _guarded(collector: Collector, timer: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(timer)
    def trial(*args: Any, **kwargs: Any) -> Any:
        is_labelled = collector.follows_stacks
        collector.python_tuning(1)
        if is_labelled:
            collector.python_open(b"autotuning\n", 1)
        try:
            return timer(*args, **kwargs)
        finally:
            if is_labelled:
                collector.python_close()
            collector.python_tuning(0)

    return trial


def guard_tuners(collector: Collector) -> None:
    def guard(module: Any) -> None:
        # Code that is loaded from now on keeps a copy without probes, for the trials.
        collector.python_tuning(1)
        collector.python_tuning(0)
        for name, method in _TUNERS[module.__name__]:
            if timer := vars(getattr(module, name, object)).get(method):
                setattr(getattr(module, name), method, _guarded(collector, timer))

    for name in _TUNERS:
        when_imported(name, guard)
