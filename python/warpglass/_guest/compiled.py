"""Reads what the code that torch.compile generated stands for, from what it keeps beside it.

Nothing about compiling is changed for this, so the same cached kernels run as without Warpglass.
"""

import gc
import os
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

_FRAME = re.compile(r'^  File "(.+)", line (\d+), in (.+)$', re.MULTILINE)
# In a printed graph.
_PLACE = re.compile(r"\s+# File: (.+):(\d+) in ")
_NODE = re.compile(r"\s+(\w+)(?::| =) ")
# In the comment above a kernel, and in the code that launches it.
_INPUT = re.compile(r'#   %\w+ : Tensor "(\w+\[[^\]]*\]).* = PlaceHolder')
_FUSED_NODE = re.compile(r"#   %(\w+) :.* = call_function")
_KERNEL = re.compile(r"(\w+) = async_compile\.")
_LAUNCH = re.compile(r"\s+(\w+)\.run\(")

Place = tuple[str, int]


class CompiledLine(NamedTuple):
    line: int
    stack: list[tuple[str, int, str]]  # file, line and function, from the outermost on
    inputs: str
    fused: str


def _places_of_nodes(graph: str) -> dict[str, Place]:
    places = {}
    place = None
    for text in graph.splitlines():
        if found := _PLACE.match(text):
            place = found[1], int(found[2])
        elif text.lstrip().startswith("#"):
            place = None
        elif place and (found := _NODE.match(text)):
            places[found[1]] = place
    return places


def _kernels(source: list[str], graph: str) -> dict[str, tuple[list[str], set[Place]]]:
    """The inputs and the lines of each."""
    places = _places_of_nodes(graph)
    kernels = {}
    inputs: list[str] = []
    fused: set[Place] = set()
    for text in source:
        if found := _INPUT.match(text):
            inputs.append(found[1].replace(" ", ""))
        elif (found := _FUSED_NODE.match(text)) and found[1] in places:
            fused.add(places[found[1]])
        elif found := _KERNEL.match(text):
            kernels[found[1]] = inputs, fused
            inputs, fused = [], set()
    return kernels


def read_compiled(source: str, graph: str, stacks: dict[int, str | None]) -> list[CompiledLine]:
    """`stacks` are tracebacks, by the line of `source` from which on they hold."""
    lines = source.split("\n")
    kernels = _kernels(lines, graph)
    starts = sorted(stacks)
    compiled = []
    for start, end in zip(starts, [*starts[1:], len(lines)]):
        stack = [
            (file, int(line), name) for file, line, name in _FRAME.findall(stacks[start] or "")
        ]
        launch = next(filter(None, map(_LAUNCH.match, lines[start - 1 : end - 1])), None)
        inputs, fused = kernels.get(launch[1] if launch else "", ([], set()))
        # Equal kernels are defined once, with the lines of their first use.
        if fused.isdisjoint(frame[:2] for frame in stack):
            fused = set()
        text = ", ".join(f"{os.path.basename(file)}:{line}" for file, line in sorted(fused))
        compiled.append(CompiledLine(start, stack, ", ".join(inputs), text))
    return compiled


_known: dict[str, list[CompiledLine]] = {}


def compiled_files() -> Iterator[tuple[str, list[CompiledLine]]]:
    cache = sys.modules.get("torch._inductor.codecache")
    maps = (
        {path: lines for path, lines in cache.PyCodeCache.linemaps.items() if lines}
        if cache
        else {}
    )
    if not maps.keys() <= _known.keys():
        graphs = {
            getattr(each, "cache_key", None): each
            for each in gc.get_objects()
            if type(each).__name__ == "CompiledFxGraph"
        }
        for path in maps.keys() - _known.keys():
            graph = graphs.get(os.path.basename(path).removesuffix(".py"))
            _known[path] = read_compiled(
                getattr(graph, "source_code", ""),
                getattr(graph, "inductor_post_grad_graph_str", ""),
                dict(zip(*maps[path])),
            )
    return ((path, _known[path]) for path in maps)
