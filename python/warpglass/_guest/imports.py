"""Lets Warpglass act on a framework as it is imported, without importing any itself."""

import importlib.util
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .collector import tell_user

Action = Callable[[ModuleType], None]


def _attempt(action: Action, module: ModuleType) -> None:
    try:
        action(module)
    except Exception as error:  # the program must run on, whatever a later release has changed
        tell_user(f"cannot follow this version of {module.__name__}: {error}")


class _Loader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        for action in _finder.waiting.pop(self._spec.name, []):
            _attempt(action, module)


class _Finder:
    def __init__(self) -> None:
        self.waiting: dict[str, list[Action]] = {}
        self._is_searching: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self.waiting or name in self._is_searching:
            return None
        self._is_searching.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_searching.discard(name)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec)  # type: ignore[assignment]
        return spec


_finder = _Finder()


def when_imported(name: str, action: Action) -> None:
    """Calls `action` now if the module is there, and otherwise once it has been imported."""
    if name in sys.modules:
        return _attempt(action, sys.modules[name])
    _finder.waiting.setdefault(name, []).append(action)
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
