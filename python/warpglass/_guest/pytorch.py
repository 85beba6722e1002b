"""Tells the collector where this PyTorch keeps a tensor's shape and type."""

import ctypes
import warnings
from typing import Any

from .collector import Collector, words_at

_SIZES = [3, 5, 7]
# After a tensor's number of dimensions come five sizes, five strides, an offset and a count.
_WORDS_TO_TYPE = 13
_MOST_TYPES = 64
_SHORT_WORDS = {
    "bfloat": "bf",
    "float": "f",
    "uint": "u",
    "int": "i",
    "complex": "c",
    "torch.": "",
    "_": "",
}


class TorchLayout(ctypes.Structure):
    """As in src/collect/python/pytorch.h."""

    _fields_ = [
        (name, ctypes.c_int64)
        for name in "sizes_in_tensor type_in_tensor meta_device module_call known_tensor".split()
    ]


def type_name(dtype: object) -> str:
    """As in the graphs that torch.compile prints: `bf16`, `i64`, `f8e4m3fn`."""
    name = str(dtype)
    for word, short in _SHORT_WORDS.items():
        name = name.replace(word, short)
    return name


def _type_names(torch: Any, layout: TorchLayout) -> str:
    names = ["other"] * _MOST_TYPES
    for dtype in {each for each in vars(torch).values() if type(each) is torch.dtype}:
        try:
            tensor = torch.empty(0, dtype=dtype, device="cpu")
        except RuntimeError:
            continue
        number = ctypes.c_uint16.from_address(tensor._cdata + layout.type_in_tensor).value
        names[number] = type_name(dtype)
    # The number after the last is that of a tensor which an operator was not given.
    while names[-1] == "other":
        names.pop()
    return " ".join(names)


def set_up_pytorch(collector: Collector, torch: Any) -> None:
    """It draws no random number, and makes nothing on a GPU."""
    known = torch.zeros(_SIZES, dtype=torch.float32, device="cpu")
    words = words_at(known._cdata, 24)
    sizes = next(at for at in range(len(words)) if words[at : at + 4] == [len(_SIZES), *_SIZES])
    if words[sizes + _WORDS_TO_TYPE - 1] != known.numel():
        raise ValueError("its tensors have an unknown form")
    layout = TorchLayout(8 * sizes, 8 * (sizes + _WORDS_TO_TYPE))
    without_data = torch.empty(0, device="meta")
    device = without_data._cdata + layout.type_in_tensor + 2
    layout.meta_device = ctypes.c_int8.from_address(device).value
    layout.module_call = id(torch.nn.Module._wrapped_call_impl.__code__)
    layout.known_tensor = known._cdata
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # some types are experimental
        names = _type_names(torch, layout)

    def show_operators() -> None:
        torch.amax(known, 0, True)
        torch.cat([known] * 3)

    callback = ctypes.CFUNCTYPE(None)(show_operators)
    failure = collector.python_set_up_pytorch(ctypes.byref(layout), names.encode(), callback)
    if failure:
        raise ValueError(failure.decode())
