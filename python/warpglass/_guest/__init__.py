"""The part of Warpglass that runs inside the profiled Python program.

It serves the module and `warpglass record` alike, so it needs nothing from outside this folder.
"""

import atexit
import os

from .collector import Collector
from .imports import when_imported
from .stacks import Stacks
from .tuners import guard_tuners


def attach_to_recorded_process() -> None:
    """For a process that `warpglass` has started. The driver will load the same collector."""
    library = os.environ.get("CUDA_INJECTION64_PATH", "")
    if os.path.basename(library) != "libwarpglass_collect.so":
        return
    collector = Collector(library)
    collector.is_recording = True
    guard_tuners(collector)
    if os.environ["WARPGLASS_PYTHON"] == "stacks":
        stacks = Stacks(collector)
        stacks.begin()
        # This runs after the program's own handlers, and before the interpreter is taken apart.
        atexit.register(stacks.end_with_recording)


__all__ = ["Collector", "Stacks", "attach_to_recorded_process", "guard_tuners", "when_imported"]
