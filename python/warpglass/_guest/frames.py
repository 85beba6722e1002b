"""Finds where this interpreter keeps its frames' fields, from frames whose values are known."""

import ctypes
import sys
from types import CodeType, FrameType

from .collector import Collector, words_at

WORD = 8


class InterpreterLayout(ctypes.Structure):
    """As in src/collect/python/interpreter.h."""

    _fields_ = [
        (name, ctypes.c_int64)
        for name in """frame_in_thread frame_in_call caller_in_frame code_in_frame
        instruction_in_frame locals_in_frame instructions_in_code name_in_code file_in_code
        line_table_in_code first_line_in_code version_in_code data_in_bytes data_in_ascii
        data_in_unicode code_type""".split()
    ]


def _offset(words: list[int], wanted: int) -> int:
    return WORD * [word & ~1 for word in words].index(wanted)


def _offset_of_bytes(holder: object, wanted: bytes) -> int:
    return ctypes.string_at(id(holder), holder.__sizeof__()).index(wanted)


def _address_of(frame: FrameType) -> int:
    """Since 3.11, a frame object only points to what the interpreter works with."""
    return id(frame) if sys.version_info < (3, 11) else words_at(id(frame), 4)[3]


def _find_code_fields(layout: InterpreterLayout) -> None:
    code = _find_code_fields.__code__.replace(co_firstlineno=0x5A5B5C, co_name="known")
    words = words_at(id(code), CodeType.__basicsize__ // WORD)
    layout.code_type = id(CodeType)
    layout.name_in_code = _offset(words, id(getattr(code, "co_qualname", code.co_name)))
    layout.file_in_code = _offset(words, id(code.co_filename))
    layout.line_table_in_code = _offset(words, id(code.co_linetable))
    layout.first_line_in_code = _offset_of_bytes(code, b"\x5c\x5b\x5a\0")
    pair = code.replace(), code.replace()
    numbers = zip(*((ctypes.c_uint32 * 30).from_address(id(each)) for each in pair))
    counters = (4 * at for at, (one, two) in enumerate(numbers) if at > 4 and two == one + 1)
    layout.version_in_code = next(counters, -1)
    layout.instructions_in_code = -1 if sys.version_info < (3, 11) else CodeType.__basicsize__
    layout.data_in_bytes = _offset_of_bytes(b"Warpglass", b"Warpglass")
    layout.data_in_ascii = _offset_of_bytes("Warpglass", b"Warpglass")
    layout.data_in_unicode = _offset_of_bytes("Wärp", "Wärp".encode("latin-1"))


def _find_frame_fields(layout: InterpreterLayout, thread_state: int) -> None:
    frame = sys._getframe()
    caller = sys._getframe(1)
    count = FrameType.__basicsize__ // WORD + 1 if sys.version_info < (3, 11) else 12
    words = words_at(_address_of(frame), count)
    layout.caller_in_frame = _offset(words, _address_of(caller))
    layout.code_in_frame = _offset(words, id(frame.f_code))
    layout.locals_in_frame = _offset(words, id(layout))
    if sys.version_info < (3, 11):
        layout.instruction_in_frame = 96
    else:
        instruction = id(caller.f_code) + CodeType.__basicsize__ + caller.f_lasti
        layout.instruction_in_frame = _offset(words_at(_address_of(caller), count), instruction)
    if (3, 11) <= sys.version_info < (3, 13):
        layout.frame_in_thread = 56
        layout.frame_in_call = WORD if sys.version_info < (3, 12) else 0
    else:
        # Not by words_at(), whose frame would then be the current one.
        words = list((ctypes.c_uint64 * 16).from_address(thread_state))
        layout.frame_in_thread = _offset(words, _address_of(frame))
        layout.frame_in_call = -1


def set_up_frames(collector: Collector) -> None:
    """Raises ValueError for an interpreter whose stacks the collector cannot read."""
    if sys.implementation.name != "cpython" or object.__basicsize__ != 2 * WORD:
        raise ValueError("it is not CPython with a global lock")
    thread_state = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThreadState_Get", ctypes.pythonapi))()
    layout = InterpreterLayout()
    _find_code_fields(layout)
    _find_frame_fields(layout, thread_state)
    if collector.python_line(ctypes.byref(layout), thread_state) != sys._getframe().f_lineno:
        raise ValueError("its frames have an unknown form")
    if failure := collector.python_set_up(ctypes.byref(layout)):
        raise ValueError(failure.decode())
