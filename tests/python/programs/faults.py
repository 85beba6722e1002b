"""A small language model's training, with one planted fault or none: faults.py [FAULT]"""

import sys
import time

import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

WIDTH, HEADS, LENGTH, BATCH, WORDS = 2048, 16, 1024, 8, 16384


class Block(nn.Module):
    def __init__(self, fault):
        super().__init__()
        self.fault = fault
        self.norm = nn.LayerNorm(WIDTH)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH, bias=False)
        self.up = nn.Linear(WIDTH, 4 * WIDTH, bias=False)
        self.down = nn.Linear(4 * WIDTH, WIDTH, bias=False)

    def attend(self, q, k, v):
        if self.fault == "slow_attention":
            with sdpa_kernel(SDPBackend.MATH):
                return F.scaled_dot_product_attention(q, k, v, is_causal=True)  # slow_attention
        if self.fault == "written_attention":
            return (q @ k.transpose(-1, -2) * 0.088).softmax(-1) @ v  # written_attention
        return F.scaled_dot_product_attention(q, k, v, is_causal=True)

    def activate(self, x):
        if self.fault == "unfused_elementwise":
            return (
                0.5 * x * (1 + (0.8 * (x + 0.04 * x * x * x)).tanh())  # unfused_elementwise
            )
        return F.gelu(x, approximate="tanh")

    def forward(self, x):
        q, k, v = (
            part.unflatten(-1, (HEADS, -1)).transpose(1, 2)
            for part in self.qkv(self.norm(x)).chunk(3, -1)
        )
        x = x + self.attend(q, k, v).transpose(1, 2).flatten(2)
        return x + self.down(self.activate(self.up(x)))


class Model(nn.Module):
    def __init__(self, fault):
        super().__init__()
        self.fault = fault
        self.embed = nn.Embedding(WORDS, WIDTH)
        self.blocks = nn.Sequential(Block(fault), Block(fault))
        self.head = nn.Parameter(torch.zeros(WORDS + (fault == "misaligned_shapes"), WIDTH))

    def forward(self, tokens):
        x = self.blocks(self.embed(tokens)).flatten(0, 1)
        if self.fault == "fp32_products":
            return (x.float() @ self.head.float().T).bfloat16()  # fp32_products
        return x @ self.head.T  # misaligned_shapes


class Texts(torch.utils.data.Dataset):
    def __init__(self, fault):
        self.reading_s = 0.006 if fault == "starved_loader" else 0

    def __len__(self):
        return 1000 * BATCH

    def __getitem__(self, index):
        if self.reading_s:
            time.sleep(self.reading_s)
        return (torch.arange(LENGTH) * (index + 7)) % WORDS


def training(fault):
    """Gives a function that makes one step."""
    with torch.device("cuda"):
        model = Model(fault).bfloat16()
    optimizer = torch.optim.SGD(model.parameters(), 0.001, fused=True)
    workers = 1 if fault == "starved_loader" else 4
    batches = iter(
        torch.utils.data.DataLoader(Texts(fault), BATCH, num_workers=workers, pin_memory=True)
    )

    def step():
        tokens = next(batches).cuda(non_blocking=True)  # starved_loader
        if fault == "launch_bound":
            with torch.no_grad():
                for word in tokens[0, :40]:
                    model.blocks[0].norm(model.embed(word)).argmax()  # launch_bound
            return
        losses = F.cross_entropy(model(tokens), tokens.flatten(), reduction="none")
        losses.mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        if fault == "needless_syncs":
            sum(loss.item() for loss in losses.detach()[:300])  # needless_syncs

    return step


if __name__ == "__main__":
    step = training(sys.argv[1] if len(sys.argv) > 1 else "none")
    for _ in range(12):
        step()
    torch.cuda.synchronize()
    print(torch.cuda.max_memory_allocated())
