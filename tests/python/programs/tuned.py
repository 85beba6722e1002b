"""Prints the microseconds that Triton's autotuner and torch.compile's find for their trials."""

import fcntl
import json
import os

import torch
import triton
import triton.language as tl


@triton.autotune(
    [triton.Config({"ROWS": rows}, num_warps=4) for rows in (1, 512)],
    ["count"],
    cache_results=__name__ == "__main__",
)
@triton.jit
def row_sums(source, sums, count, ROWS: tl.constexpr, WIDTH: tl.constexpr):
    for row in range(tl.program_id(0) * ROWS, (tl.program_id(0) + 1) * ROWS):
        values = tl.load(source + row * WIDTH + tl.arange(0, WIDTH))
        for _ in range(count):
            values -= tl.sum(values) / WIDTH  # sums
        tl.store(sums + row, tl.max(values))


def launch(source, sums):
    row_sums[lambda meta: (len(sums) // meta["ROWS"],)](source, sums, 16, WIDTH=1024)  # launch


def note_trials(tuner, method, times):
    timer = getattr(tuner, method)

    def noted(*args, **kwargs):
        result = timer(*args, **kwargs)
        times.append(1e3 * (result[0] if isinstance(result, list) else result))
        return result

    setattr(tuner, method, noted)


if __name__ == "__main__":
    from torch._inductor.runtime.triton_heuristics import CachingAutotuner

    # Runs of this script share only their imports, and then have the GPU in turn until they end.
    fcntl.flock(os.open(__file__, os.O_RDONLY), fcntl.LOCK_EX)
    times = []
    note_trials(triton.runtime.Autotuner, "_bench", times)
    note_trials(CachingAutotuner, "bench", times)
    source = torch.ones(8192, 1024, device="cuda")
    launch(source, torch.empty(8192, device="cuda"))
    torch.compile(lambda x: x * 3 + 1)(source)
    print(json.dumps(times))
