"""Makes each launch of a Triton kernel an operator, with its tensors and its configuration."""

import functools
import os
from typing import Any

from .collector import Collector
from .pytorch import type_name

_OPTIONS = ("num_warps", "num_stages", "num_ctas", "maxnreg")
_type_name = functools.cache(type_name)


def _describe(kernel: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    """Only constants are named, since other numbers are the user's data."""
    constants = []
    tensors = []
    for at, parameter in enumerate(kernel.params):
        value = args[at] if at < len(args) else kwargs.get(parameter.name)
        if parameter.is_constexpr:
            if isinstance(value, (int, float)):
                constants.append(f"{parameter.name}={value}")
        elif hasattr(value, "data_ptr") and hasattr(value, "shape"):
            tensors.append(f"{_type_name(value.dtype)}[{','.join(map(str, value.shape))}]")
    constants += [f"{name}={kwargs[name]}" for name in _OPTIONS if kwargs.get(name) is not None]
    configuration = f"[{', '.join(constants)}]" if constants else ""
    return f"{kernel.__name__}{configuration}\n{', '.join(tensors)}"


def label_launches(collector: Collector, jit: Any) -> None:
    unlabelled = jit.JITFunction.run

    @functools.wraps(unlabelled)
    def run(kernel: Any, *args: Any, **kwargs: Any) -> Any:
        if not collector.follows_stacks:
            return unlabelled(kernel, *args, **kwargs)
        collector.python_open(os.fsencode(_describe(kernel, args, kwargs)), 0)
        try:
            return unlabelled(kernel, *args, **kwargs)
        finally:
            collector.python_close()

    jit.JITFunction.run = run
