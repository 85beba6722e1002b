"""A model on the CPU whose operator launches on the fake driver, forward and backward."""

import copy
import threading

import torch
from fake_gpu import launch
from torch import nn

library = torch.library.Library("fake", "DEF")
library.define("scale(Tensor x, Tensor? bias, Tensor[] more, bool exact) -> Tensor")
library.impl("scale", lambda x, bias, more, exact: (launch(), x.clone())[1], "CPU")


class Scale(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return torch.ops.fake.scale(x, None, [], True)

    @staticmethod
    def backward(context, gradient):
        return torch.ops.fake.scale(gradient, None, [], False)


class Layer(nn.Module):
    def forward(self, x):
        return Scale.apply(x * 2)  # layer


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([copy.deepcopy(Layer()) for _ in range(2)])
        self.unused = None

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


def train():
    loss = Model()(torch.ones(3, 5, dtype=torch.bfloat16, requires_grad=True)).sum()
    thread = threading.Thread(target=loss.backward)
    thread.start()
    thread.join()


with torch.profiler.record_function("phase 12"):
    train()
wide = torch.zeros(1, 2, 3, 4, 5, 6, dtype=torch.int64)
torch.ops.fake.scale(wide, torch.zeros(()), [torch.zeros(2, dtype=torch.bool)] * 6, True)
print(torch.rand(1, generator=torch.manual_seed(1)).item())
