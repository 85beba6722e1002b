"""Keeps every measurement away from the launches that an autotuner times.

The host is still a little slower than without Warpglass, which could tip the choice between two
nearly equal configurations. So no choice that is made meanwhile goes into a cache on disk.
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


def _keep_choices_off_disk(collector: Collector, cache: Any, method: str) -> None:
    save = getattr(cache, method)

    @functools.wraps(save)
    def unless_recorded(*args: Any, **kwargs: Any) -> Any:
        # Triton's cache holds the compiled kernels too. Its method is put(data, filename).
        is_choice = method == "save" or any(name.endswith(".autotune.json") for name in args[2:3])
        return None if is_choice and collector.is_recording else save(*args, **kwargs)

    setattr(cache, method, unless_recorded)


def guard_tuners(collector: Collector) -> None:
    when_imported(
        "triton.runtime.cache",
        lambda module: _keep_choices_off_disk(collector, module.FileCacheManager, "put"),
    )
    when_imported(
        "torch._inductor.runtime.autotune_cache",
        lambda module: _keep_choices_off_disk(collector, module.AutotuneCache, "save"),
    )

    def guard(module: Any) -> None:
        # Code that is loaded from now on keeps a copy without probes, for the trials.
        collector.python_tuning(1)
        collector.python_tuning(0)
        for name, method in _TUNERS[module.__name__]:
            if timer := vars(getattr(module, name, object)).get(method):
                setattr(getattr(module, name), method, _guarded(collector, timer))

    for name in _TUNERS:
        when_imported(name, guard)
