"""`warpglass` puts this folder first on PYTHONPATH, so Python runs this file before any script."""

import os
import sys


def _attach() -> None:
    import importlib.util

    # It has a name of its own, since the script may import another release of Warpglass.
    folder = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    spec = importlib.util.spec_from_file_location(
        "_warpglass_guest", os.path.join(folder, "__init__.py")
    )
    assert spec is not None and spec.loader is not None
    guest = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(guest)
    guest.attach_to_recorded_process()


def _forget_shadowed(names: "set[str]") -> None:
    """The script's folder is not yet on the path, and may have modules of the names that we use."""
    script = sys.argv[0]
    folder = os.path.dirname(os.path.realpath(script)) if os.path.isfile(script) else "."
    for name in names.difference(sys.builtin_module_names):
        own = os.path.join(folder, name.partition(".")[0])
        if os.path.isfile(own + ".py") or os.path.isfile(os.path.join(own, "__init__.py")):
            del sys.modules[name]


def _run_hidden_sitecustomize() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


try:
    _run_hidden_sitecustomize()
finally:
    if sys.version_info >= (3, 10) and "WARPGLASS_PYTHON" in os.environ:  # noqa: UP036
        _before = set(sys.modules)
        _attach()
        _forget_shadowed(set(sys.modules) - _before)
