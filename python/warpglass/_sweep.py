"""Times a function for each of several sizes or configurations."""

import itertools
import statistics
from collections.abc import Callable, Iterable
from numbers import Real
from typing import TYPE_CHECKING, Any

from ._process import collector
from ._profiler import Profiler

if TYPE_CHECKING:
    import pyarrow

_MEASURES = ("gpu_ns", "min_gpu_ns", "max_gpu_ns", "launches")


def _as_column(values: list[object]) -> list[object]:
    kinds = {type(value) for value in values}
    are_numbers = bool not in kinds and all(issubclass(kind, Real) for kind in kinds)
    is_plain = are_numbers or kinds in ({bool}, {str})
    return values if is_plain else [str(value) for value in values]


def sweep(
    prepare: Callable[..., Callable[[], object]], /, repeats: int = 10, **axes: Iterable[Any]
) -> "pyarrow.Table":
    """Gives a row for each combination of the axes' values, with the GPU's time for one call.

    `prepare` gets one value of each axis, and gives the function to time. That is called once to
    compile and tune, and then `repeats` times. `gpu_ns` is the median of those calls.
    """
    import pyarrow

    if repeats < 1 or not axes.keys().isdisjoint(_MEASURES):
        raise ValueError(f"`repeats` must be 1 or more, and no axis may be one of {_MEASURES}")
    cases = [dict(zip(axes, values)) for values in itertools.product(*axes.values())]
    with Profiler() as profile:
        for number, case in enumerate(cases):
            run = prepare(**case)
            run()
            for repeat in range(repeats):
                started = collector.python_start_range(f"case {number} {repeat}".encode())
                try:
                    run()
                finally:
                    collector.python_end_range(started)
            del run  # its tensors go before the next ones come
    calls = {
        row["name"]: row for row in profile.rows("nvtx_ranges") if row["domain"] == "Warpglass"
    }
    columns = {name: _as_column([case[name] for case in cases]) for name in axes}
    for number in range(len(cases)):
        rows = [calls[f"case {number} {repeat}"] for repeat in range(repeats)]
        times = [row["gpu_ns"] for row in rows]
        launches = statistics.median_low(row["launches"] for row in rows)
        figures = statistics.median_low(times), min(times), max(times), launches
        for name, figure in zip(_MEASURES, figures):
            columns.setdefault(name, []).append(figure)
    return pyarrow.table(columns)
