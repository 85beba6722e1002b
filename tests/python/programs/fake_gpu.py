"""Launches kernels on the fake driver of tests/collect/core, whose folder is FAKE_KERNELS."""

import ctypes
import functools
import os
from pathlib import Path

driver = ctypes.CDLL("libcuda.so.1")
driver.cuInit(0)
driver.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0)
module, function = ctypes.c_void_p(), ctypes.c_void_p()
driver.cuModuleLoadData(
    ctypes.byref(module), Path(os.environ["FAKE_KERNELS"], "step.cubin").read_bytes()
)
driver.cuModuleGetFunction(ctypes.byref(function), module, b"step")

# It is no Python function, so its caller's line is the innermost.
launch = functools.partial(driver.cuLaunchKernel, function, 1, 1, 1, 1, 1, 1, 0, None, None, None)


def launch_other():
    other = ctypes.c_void_p()
    driver.cuModuleGetFunction(ctypes.byref(other), module, b"other")
    driver.cuLaunchKernel(other, 1, 1, 1, 1, 1, 1, 0, None, None, None)
