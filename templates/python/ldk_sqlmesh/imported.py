"""The user's modules that SQLMesh does not copy: those imported within a function, or from outside the project."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from .project import is_users


def imported_modules(sources: Iterable[str]) -> dict[str, str]:
    """By name, the source of each that these import, however indirectly, without comments and layout."""
    return with_imports(name for source in sources for name in _imports(ast.parse(source), ""))


def with_imports(names: Iterable[str]) -> dict[str, str]:
    """The same for these modules, and all that they import."""
    found: dict[str, str] = {}
    waiting = list(names)
    while waiting:
        name = waiting.pop()
        if name not in found and (file := _file_of(name)):
            tree = ast.parse(file.read_bytes(), str(file))
            found[name] = ast.unparse(tree)
            waiting += _imports(tree, name if file.stem == "__init__" else name.rpartition(".")[0])
    return found


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    """Also each package on the way, and each name that might be a module."""
    for node in ast.walk(tree):
        if not isinstance(node, (ast.Import, ast.ImportFrom)):
            continue
        start = []
        if isinstance(node, ast.ImportFrom):
            above = package.split(".")[: 1 - node.level or None] if node.level else []
            start = [*above, *(node.module.split(".") if node.module else [])]
        for alias in node.names:
            parts = [*start, *alias.name.split(".")]
            yield from (".".join(parts[:count]) for count in range(1, len(parts) + 1))


def _file_of(name: str) -> Path | None:
    path = name.replace(".", "/")
    files = (Path(folder).absolute() / each for folder in sys.path for each in (f"{path}/__init__.py", f"{path}.py"))
    file = next((each for each in files if each.is_file()), None)
    return file if file and is_users(str(file)) else None
