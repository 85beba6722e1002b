"""Runs one pipelined kernel, and prints its time and a digest of its result.

pipelines.py cublas | cudnn | flash | triton STAGES
"""

# mypy: allow-untyped-decorators
import hashlib
import statistics
import sys
from collections.abc import Callable

import torch
import triton
import triton.language as tl
from torch.nn.attention import SDPBackend, sdpa_kernel

HEADS, LENGTH, WIDTH, TILE = 32, 4096, 128, 128
RUNS = 7


@triton.jit
def attention(
    q: tl.tensor, k: tl.tensor, v: tl.tensor, out: tl.tensor, length: int, T: tl.constexpr
) -> None:
    tile = tl.program_id(1) * length * T + tl.arange(0, T)[:, None] * T + tl.arange(0, T)[None, :]
    own = tile + tl.program_id(0) * T * T
    queries = tl.load(q + own)
    largest = tl.full((T,), -1e30, tl.float32)
    total = tl.zeros((T,), tl.float32)
    mixed = tl.zeros((T, T), tl.float32)
    for start in range(0, length * T, T * T):
        scores = tl.dot(queries, tl.trans(tl.load(k + start + tile))) * 0.125
        new_largest = tl.maximum(largest, tl.max(scores, 1))
        weights = tl.exp2(scores - new_largest[:, None])
        shrink = tl.exp2(largest - new_largest)
        largest = new_largest
        total = total * shrink + tl.sum(weights, 1)
        mixed = tl.dot(weights.to(tl.bfloat16), tl.load(v + start + tile), mixed * shrink[:, None])
    tl.store(out + own, (mixed / total[:, None]).to(tl.bfloat16))


def make_work(name: str, stages: int) -> Callable[[], torch.Tensor]:
    torch.manual_seed(1)
    q, k, v, out = (torch.randn(1, HEADS, LENGTH, WIDTH).bfloat16().cuda() for _ in range(4))

    def by_triton() -> torch.Tensor:
        attention[LENGTH // TILE, HEADS](q, k, v, out, LENGTH, TILE, num_warps=8, num_stages=stages)
        return out

    def by_library() -> torch.Tensor:
        backends = {"cudnn": SDPBackend.CUDNN_ATTENTION, "flash": SDPBackend.FLASH_ATTENTION}
        with sdpa_kernel(backends[name]):
            return torch.nn.functional.scaled_dot_product_attention(q, k, v)

    if name == "cublas":
        return lambda: q.view(LENGTH, LENGTH) @ k.view(LENGTH, LENGTH)
    return by_triton if name == "triton" else by_library


def main() -> None:
    work = make_work(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 3)
    result = work()
    events = [torch.cuda.Event(enable_timing=True) for _ in range(RUNS + 1)]
    work()  # keeps the GPU busy while the first timed launch is made
    for event in events:
        event.record()
        result = work()
    torch.cuda.synchronize()
    times = [start.elapsed_time(end) for start, end in zip(events, events[1:])]
    print(f"kernel time: {statistics.median(times):.4f} ms")
    data = result.cpu().contiguous().view(torch.int16).numpy().tobytes()
    print(f"digest: {hashlib.sha256(data).hexdigest()}")


if __name__ == "__main__":
    main()
