"""Trains with no optimizer, in two epochs of 25 steps whose last batch is small, and evaluates."""

import torch

torch.manual_seed(0)
layers = [part for _ in range(4) for part in (torch.nn.Linear(1024, 1024), torch.nn.ReLU())]
model = torch.nn.Sequential(*layers).cuda()
batches = torch.randn(24 * 2048 + 24, 1024, device="cuda").split(2048)
for _ in range(2):
    for batch in batches:
        model.zero_grad()
        model(batch).square().mean().backward()
        for weight in model.parameters():
            weight.data.add_(weight.grad, alpha=-0.01)
    with torch.no_grad():
        print(sum(model(batch).square().mean().item() for batch in batches[:7]))
