"""Records a block of code."""

import contextlib
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path

from ._command import Error, PathLike
from ._process import collector
from ._profile import Profile
from ._recording import Recording


class _Folder:
    """It is deleted with this object, but not with a forked child's copy of it."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="warpglass-"))
        weakref.finalize(self, self._delete, self.path, os.getpid())

    @staticmethod
    def _delete(path: Path, owner: int) -> None:
        if os.getpid() == owner:
            shutil.rmtree(path, ignore_errors=True)


class Profiler(Profile, contextlib.ContextDecorator):
    """Use it in `with`, or as a decorator. Afterwards it is the profile of its latest run."""

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        counters: bool = False,
        kernel: str = "",
        skip: int = 0,
        steps: int | None = None,
        every: int | None = None,
    ) -> None:
        """
        path: where to keep the profile. Without one, it is deleted with this object.
        counters: also captures the leading kernels and measures their replays, as `explain` does.
        kernel: a regular expression for the kernels to measure so, in place of the leading ones.
        skip, steps, every: records `steps` calls of `step()` after the first `skip`, and does so
            again once in `every` steps.
        """
        super().__init__()
        if skip < 0 or (steps is not None and steps < 1):
            raise ValueError("`skip` must not be negative, and `steps` must be 1 or more")
        if every is not None and (steps is None or every < steps):
            raise ValueError("`every` needs `steps`, and must not be less than that")
        if kernel and not counters:
            raise ValueError("`kernel` is for counters=True")
        self._wanted_path = None if path is None else Path(path).absolute()
        self._flags = ["explain", f"--kernel={kernel}"] if kernel else ["explain"]
        if not counters:
            self._flags = ["record", "--python"]
        self._skip, self._steps, self._every = skip, steps, every
        self._recording: Recording | None = None
        self._explanation = ""

    def _records(self, step: int) -> bool:
        since = step - self._skip
        return since >= 0 and (
            self._steps is None or since % (self._every or since + 1) < self._steps
        )

    def __enter__(self) -> "Profiler":
        folder = None if self._wanted_path else _Folder()
        path = folder.path / "run.wgp" if folder else self._wanted_path
        assert path is not None
        self._recording = Recording(self._flags, path)
        self._folder, self._path, self._owner, self._step = folder, None, os.getpid(), 0
        try:
            if self._records(0):
                self._recording.switch(True)
        except BaseException:
            self.__exit__()
            raise
        return self

    def step(self) -> None:
        """Ends a step."""
        if self._recording is None:
            raise Error("step() is for the inside of the profile's block")
        was_on = self._records(self._step)
        if was_on:
            collector.python_end_range(collector.python_start_range(b"step"))
        self._step += 1
        if self._records(self._step) != was_on:
            self._recording.switch(not was_on)

    def __exit__(self, *exception: object) -> None:
        recording, self._recording = self._recording, None
        if recording is None or self._owner != os.getpid():
            return
        try:
            self._path, self._explanation = recording.finish()
        except Error as error:  # the block's own result, or its exception, stands
            self._why_missing = str(error)
        if self._step < self._skip:
            self._path, self._explanation = None, ""
            self._why_missing = f"`skip` is {self._skip}, and step() was called {self._step} times"

    def __str__(self) -> str:
        return self._explanation or super().__str__()


def explain(run: Callable[[], object], kernel: str = "", path: PathLike | None = None) -> Profile:
    """Says what limits the leading kernels that `run` launches, by capturing and replaying them.

    It calls `run` three times: to compile and tune, to learn the kernels' code, and to capture.
    """
    run()
    with Profiler(path, counters=True, kernel=kernel) as profile:
        run()
        run()
    return profile
