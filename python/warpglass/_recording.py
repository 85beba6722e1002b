"""One recording of this process. The `warpglass` program plans it, and makes the profile of it."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from . import _command
from ._command import Error
from ._process import collector, cupti_lock, is_recorded_from_outside, prepare_to_record, stacks


def _take_cupti_from_torch() -> None:
    profiler = sys.modules.get("torch.autograd.profiler")
    if getattr(profiler, "_is_profiler_enabled", False):
        raise Error("torch.profiler is running, and CUPTI serves one profiler at a time")
    # With Proton imported, the one that holds CUPTI may be at work.
    if profiler is not None and "triton.profiler" not in sys.modules:
        collector.take_cupti()


class Recording:
    """It begins switched off. Raises Error if it cannot begin."""

    def __init__(self, flags: Sequence[str], path: Path) -> None:
        if is_recorded_from_outside():
            raise Error("this process is recorded by `warpglass` already")
        if not cupti_lock.acquire(blocking=False):
            raise Error("another profile() is running, or a graph is being captured")
        with ExitStack() as undo:
            undo.callback(cupti_lock.release)
            os.environ.update(_command.package_folders())
            self._messages = undo.enter_context(tempfile.TemporaryFile())
            self._program = undo.enter_context(
                subprocess.Popen(
                    [str(_command.PROGRAM), *flags, "--for-caller", "--profile-from-start=off"]
                    + ["-o", str(path), "--", sys.executable],
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._messages,
                    start_new_session=True,  # so that Ctrl-C leaves a profile
                )
            )
            folder, settings = self._read_text(), self._read_text()
            _take_cupti_from_torch()
            prepare_to_record()
            stacks.begin()
            if collector.start(folder, settings) != 0:
                stacks.end()
                raise Error("the recording cannot begin here. Run `warpglass doctor`")
            collector.is_recording = True
            undo.callback(setattr, collector, "is_recording", False)
            self._undo = undo.pop_all()

    def _read_text(self) -> bytes:
        assert self._program.stdout is not None
        text = b""
        while (letter := self._program.stdout.read(1)) != b"\0":
            if not letter:
                self._program.wait()
                self._messages.seek(0)
                raise _command.error_from(self._messages.read())
            text += letter
        return text

    def switch(self, on: bool) -> None:
        collector.await_work()
        collector.switch(on)
        if on:
            stacks.note_memory()

    def finish(self) -> tuple[Path, str]:
        """Gives the profile, and what the program printed. Raises Error if nothing was recorded."""
        assert self._program.stdin is not None and self._program.stdout is not None
        with self._undo:
            try:
                self.switch(False)
                stacks.end_with_recording()
            finally:
                collector.stop()
                # Not just an end of the pipe, which forked workers may hold open.
                with suppress(BrokenPipeError):
                    self._program.stdin.write(b"\n")
            try:
                path = Path(os.fsdecode(self._read_text()))
                printed = os.fsdecode(self._program.stdout.read())
            except KeyboardInterrupt:
                self._program.terminate()
                raise
        return path, printed
