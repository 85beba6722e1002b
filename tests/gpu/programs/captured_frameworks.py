"""A few steps in a framework, and a checksum: captured_frameworks.py CASE."""

import os
import sys

SKIPPED = 77


def train(use_graph=False):
    import torch

    torch.manual_seed(0)
    layers = [torch.nn.Linear(2048, 4096), torch.nn.GELU(), torch.nn.Linear(4096, 2048)]
    model = torch.nn.Sequential(*layers).cuda().bfloat16()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    batch = torch.randn(4096, 2048, device="cuda", dtype=torch.bfloat16)

    def step():
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()

    if use_graph:
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda.synchronize()
            step()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            step()
        torch.cuda.profiler.start()
    for _ in range(20):
        graph.replay() if use_graph else step()
    return sum(weights.double().sum().item() for weights in model.parameters())


def expandable():
    os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "expandable_segments:True"
    return train()


def with_jax():
    import jax

    values = jax.random.normal(jax.random.key(0), (4096, 4096))
    step = jax.jit(lambda x: jax.nn.softmax(x * 1.5 + x.T, axis=0) + x)
    for _ in range(20):
        values = step(values) / 2
    return float(values[5, 7])


CASES = {"torch": train, "expandable": expandable, "graph": lambda: train(True), "jax": with_jax}

try:
    print("checksum:", CASES[sys.argv[1]]())
except ImportError as error:
    print(error, file=sys.stderr)
    sys.exit(SKIPPED)
