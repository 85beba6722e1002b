"""Work of CuPy and of JAX."""

import os

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import cupy
import jax

ones = cupy.ones(1 << 24)  # allocates
(ones * ones).sum().item()  # cupy
square = jax.jit(lambda x: x @ x)
square(jax.numpy.ones((1024, 1024))).block_until_ready()  # jax
