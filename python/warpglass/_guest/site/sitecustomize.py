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
        _attach()
