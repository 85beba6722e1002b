"""The collector's entry points, which are in src/collect/injection.cpp and python_entries.cpp."""

import ctypes
import functools
import sys
from ctypes import c_char_p, c_int, c_uint32, c_uint64, c_void_p
from typing import Any

# By name: the result's type, and then the arguments'.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "expect_start": (None,),
    "start": (c_int, c_char_p, c_char_p),
    "stop": (c_int,),
    "switch": (None, c_int),
    "await_work": (None,),
    "take_cupti": (None,),
    "python_set_up": (c_char_p, c_void_p),
    "python_line": (c_uint32, c_void_p, c_void_p),
    "python_set_up_pytorch": (c_char_p, c_void_p, c_char_p, c_void_p),
    "python_follow": (None, c_int),
    "python_open": (None, c_char_p, c_int),
    "python_close": (None,),
    "python_frame": (c_uint32, c_uint32, c_char_p, c_char_p, c_uint32),
    "python_compiled": (None, c_char_p, c_uint32, c_uint32, c_char_p, c_char_p),
    "python_memory": (None, c_uint32, c_uint64, c_uint64),
    "python_watch_graphs": (None, c_int),
    "python_tuning": (None, c_int),
    "python_start_range": (c_uint64, c_char_p),
    "python_end_range": (None, c_uint64),
}
# These wait for nothing, so they keep the interpreter's lock, and threads take turns as before.
_QUICK = {"python_open", "python_close", "python_tuning", "python_start_range", "python_end_range"}


class Collector:
    """`collector.start(...)` calls warpglass_start. The library is loaded at the first call."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.is_recording = False
        self.follows_stacks = False

    @functools.cached_property
    def _library(self) -> ctypes.CDLL:
        return ctypes.CDLL(self.path)

    def __getattr__(self, name: str) -> Any:
        if name not in _SIGNATURES:
            raise AttributeError(name)
        prototype: Any = ctypes.PYFUNCTYPE if name in _QUICK else ctypes.CFUNCTYPE
        function = prototype(*_SIGNATURES[name])((f"warpglass_{name}", self._library))
        setattr(self, name, function)
        return function


def words_at(address: int, count: int) -> list[int]:
    return list((c_uint64 * count).from_address(address))


def tell_user(message: str) -> None:
    print(f"warpglass: {message}", file=sys.stderr)
