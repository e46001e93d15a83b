"""Users' Python files that register layer types."""

import importlib.util
import sys
from pathlib import Path
from traceback import extract_tb

from ..errors import InputError
from .digests import file_sha256


def load_plugin(path: Path) -> None:
    """Run the file, once a process however many copies there are."""
    name = f"layerlab_plugin:{file_sha256(path)}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None or spec.loader is None:
            raise InputError(f"plugin {path} is not a Python file")
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except Exception as error:  # the user's code may raise anything
            del sys.modules[name]
            where = [
                frame for frame in extract_tb(error.__traceback__) if frame.filename == spec.origin
            ]
            line = f", line {where[-1].lineno}" if where else ""
            raise InputError(f"plugin {path}{line}: {type(error).__name__}: {error}") from None
