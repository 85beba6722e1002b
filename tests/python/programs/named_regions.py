"""A Triton kernel that names one of its regions."""

import torch
import triton
import triton.language as tl
from warpglass.triton import phase


@triton.jit
def normalise(values, steps):
    places = values + tl.arange(0, 512)
    row = tl.load(places)
    for step in range(steps):
        phase("softmax")
        row = tl.exp(row - tl.max(row, 0))
        phase("")
        row += tl.load(places + step * 512)
    tl.store(places, row)


normalise[(1,)](torch.zeros(8 * 512, device="cuda"), 8)
torch.cuda.synchronize()
