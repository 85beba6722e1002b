"""Parts of a training script that a profiler must not upset: `backward` or `tuning`."""

# This comes first, since it skips the test where PyTorch or Triton is missing.
from pytorch_products import require_gpu  # isort: skip

import math
import os
import sys

import torch


class Pause(torch.autograd.Function):
    """Only its backward pass launches spin_kernel."""

    @staticmethod
    def forward(ctx, values):
        return values + 1

    @staticmethod
    def backward(ctx, gradient):
        torch.cuda._sleep(2_000_000)
        return gradient


def backward():
    """Three of five backward passes are in the range. The embedding's pushes CUB's ranges."""
    embedding = torch.nn.Embedding(1000, 64).cuda()
    ids = torch.randint(1000, (8192,), device="cuda")
    for step in range(5):
        loss = Pause.apply(embedding(ids)).sum()
        with torch.cuda.nvtx.range("backward" if step >= 2 else "warm-up"):
            loss.backward()
    torch.cuda.synchronize()


def tuning():
    """Prints whether torch.compile measures each configuration, or takes it for spilling."""
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    from torch._inductor.runtime.triton_heuristics import CachingAutotuner

    measure = CachingAutotuner.bench

    def measure_aloud(tuner, launcher, *arguments, **options):
        time = measure(tuner, launcher, *arguments, **options)
        print(f"registers {launcher.n_regs}, spills {launcher.n_spills}", end=", ")
        print("measured" if math.isfinite(time) else "rejected")
        return time

    CachingAutotuner.bench = measure_aloud
    torch.compile(lambda values: values * 5 - 2)(torch.ones(4096, device="cuda"))
    torch.cuda.synchronize()


require_gpu()
{"backward": backward, "tuning": tuning}[sys.argv[1]]()
