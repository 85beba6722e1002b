"""Switches on and off all that gives launches their lines, modules and operators."""

import functools
import os
import sys
from contextlib import suppress
from types import ModuleType

from .collector import Collector, tell_user
from .compiled import compiled_files
from .frames import set_up_frames
from .imports import when_imported
from .pytorch import set_up_pytorch
from .triton_launches import label_launches


class Stacks:
    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._users = 0

    @functools.cached_property
    def _is_set_up(self) -> bool:
        try:
            set_up_frames(self._collector)
        except ValueError as error:
            tell_user(f"cannot read the stacks of this Python: {error}.")
            return False
        when_imported("torch", self._add_pytorch)
        when_imported("triton.runtime.jit", functools.partial(label_launches, self._collector))
        return True

    def _add_pytorch(self, torch: ModuleType) -> None:
        set_up_pytorch(self._collector, torch)
        self._collector.python_follow(self._users > 0)

    def _count_users(self, change: int) -> None:
        if self._is_set_up:
            self._users += change
            self._collector.follows_stacks = self._users > 0
            self._collector.python_follow(self._users > 0)

    def begin(self) -> None:
        """These calls nest."""
        self._count_users(+1)

    def end(self) -> None:
        self._count_users(-1)

    def note_memory(self) -> None:
        """For a block of code that may allocate nothing itself."""
        cuda = sys.modules.get("torch.cuda")
        if cuda is None or not cuda.is_initialized() or not self._is_set_up:
            return
        with suppress(RuntimeError):  # an allocator that was plugged in keeps no figures
            for gpu in range(cuda.device_count()):
                if reserved := cuda.memory_reserved(gpu):
                    self._collector.python_memory(gpu, cuda.memory_allocated(gpu), reserved)

    def end_with_recording(self) -> None:
        """It must come before the recording ends."""
        self.end()
        if not self._is_set_up:
            return
        for path, lines in compiled_files():
            for line, stack, inputs, fused in lines:
                frame = 0
                for file, number, name in stack:
                    frame = self._collector.python_frame(
                        frame, os.fsencode(name), os.fsencode(file), number
                    )
                self._collector.python_compiled(
                    os.fsencode(path), line, frame, os.fsencode(inputs), os.fsencode(fused)
                )
