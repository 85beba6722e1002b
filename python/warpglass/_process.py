"""What importing the module does to this process, so that a later recording lacks nothing."""

import functools
import os
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ._command import COLLECTOR
from ._guest import Collector, Stacks, guard_tuners, when_imported

collector = Collector(str(COLLECTOR))
stacks = Stacks(collector)
# CUPTI serves one recording, or one watch over graphs, at a time.
cupti_lock = threading.Lock()
_watching = threading.local()


def is_recorded_from_outside() -> bool:
    return "WARPGLASS_PROFILE" in os.environ


def _begin_watch() -> None:
    if not getattr(_watching, "is_on", False) and cupti_lock.acquire(blocking=False):
        _watching.is_on = True
        stacks.begin()
        collector.python_watch_graphs(1)


def _end_watch() -> None:
    if getattr(_watching, "is_on", False):
        _watching.is_on = False
        collector.python_watch_graphs(0)
        stacks.end()
        cupti_lock.release()


def _watched(method: Callable[..., Any], goes_on: bool) -> Callable[..., Any]:
    @functools.wraps(method)
    def watched(*args: Any, **kwargs: Any) -> Any:
        _begin_watch()
        try:
            result = method(*args, **kwargs)
        except BaseException:
            _end_watch()
            raise
        if not goes_on:
            _end_watch()
        return result

    return watched


def _watch_captures(graphs: ModuleType) -> None:
    for name in "capture_begin", "capture_end", "instantiate":
        if method := getattr(graphs.CUDAGraph, name, None):
            setattr(graphs.CUDAGraph, name, _watched(method, goes_on=name == "capture_begin"))


@functools.cache
def prepare_to_record() -> None:
    guard_tuners(collector)


def attach() -> None:
    # Under another tool, such as nsys, the graphs and ranges are that tool's.
    if is_recorded_from_outside() or "CUDA_INJECTION64_PATH" in os.environ:
        return
    collector.expect_start()
    os.environ.setdefault("NVTX_INJECTION64_PATH", str(COLLECTOR))
    when_imported("torch.cuda.graphs", _watch_captures)
