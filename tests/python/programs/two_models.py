"""Two models of one class, whose optimizers take turns and run them in closures."""

import torch
from fake_gpu import launch


class Net(torch.nn.Linear):
    def forward(self, count):
        return self.weight.sum(), [launch() for _ in range(count)]


nets = Net(1, 1), Net(1, 1)
optimizers = [torch.optim.SGD(net.parameters()) for net in nets]
for _ in range(4):
    optimizers[0].step(lambda: nets[0](3))
    optimizers[1].step(lambda: nets[1](1))
