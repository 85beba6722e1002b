"""Warpglass profiles CUDA kernels, and traces each to its line, operator and tensors.

with warpglass.profile(counters=True) as p:
    train_step()
print(p)
p.table("operators").to_pandas()
"""

from . import _process
from ._command import Error
from ._profile import Profile, open
from ._profiler import Profiler, explain
from ._sweep import sweep

profile = Profiler

_process.attach()

__all__ = ["Error", "Profile", "Profiler", "explain", "open", "profile", "sweep"]
