"""Users' Python files that register layer types."""

import ast
import importlib.util
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from traceback import extract_tb

from ..errors import InputError
from .digests import file_sha256

_REGISTERED = re.compile(r"""\.register\(\s*(?:["']([^"']+)["']\s*\))?""")


def code_behind(text: str, plugins: Sequence[Path]) -> list[Path]:
    """The plugins whose types `text` names, and what they use in turn, without running any.

    One that does not spell out what it registers may bear on anything.
    """
    used: list[Path] = []
    for plugin in plugins:
        names = _REGISTERED.findall(ast.unparse(_parsed(plugin)))
        if not names or any(name in text for name in names):
            used.append(plugin)
    for file in used:  # which grows
        tree = _parsed(file)
        others = [plugin for plugin in plugins if plugin not in used]
        found = [*code_behind(ast.unparse(tree), others), *_local_imports(tree)]
        used += [path for path in dict.fromkeys(found) if path not in used]
    return used


def _local_imports(tree: ast.Module) -> list[Path]:
    """Modules in the working directory; an installed one is a library."""
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    stems = [Path(*name.split(".")) for name in names]
    files = [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")]
    return [file for file in files if file.is_file()]


def _parsed(path: Path) -> ast.Module:
    try:
        return ast.parse(path.read_bytes(), path.name)
    except (OSError, SyntaxError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None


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
