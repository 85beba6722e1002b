"""Runs three convolutions through cuDNN."""

import sys

SKIPPED = 77

try:
    import torch
except ImportError as error:
    print(f"PyTorch is needed: {error}", file=sys.stderr)
    sys.exit(SKIPPED)

if not (torch.cuda.is_available() and torch.backends.cudnn.is_available()):
    print("PyTorch finds no GPU, or no cuDNN", file=sys.stderr)
    sys.exit(SKIPPED)

images = torch.ones(4, 8, 32, 32).cuda()
weights = torch.ones(8, 8, 3, 3).cuda()
for _ in range(3):
    result = torch.nn.functional.conv2d(images, weights).cpu()
print(f"each sum: {result.unique().item()}")
