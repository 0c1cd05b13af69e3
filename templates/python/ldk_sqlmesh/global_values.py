"""Finds where a value that SQLMesh has copied came from. One from outside the source may be a secret."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from .imported import with_imports
from .inputs import NATIVE_READERS, whole_call
from .project import user_modules
from .words import words


def from_environment_in(name: str, payload: str) -> ModuleType | None:
    """The module in which a global got its value, if that module or one that it names has read the environment."""
    readers = whole_call().variable_readers
    for module in _holders(name, payload):
        tree = tree_of(module)
        if (module.__file__ in readers or _imports_any(tree, readers)) and not _is_literal(name, tree, payload):
            return module
    return None


def from_outside_in(name: str, payload: str) -> ModuleType | None:
    """The same for whatever else is not source, however indirectly the module has read it."""
    holders = list(_holders(name, payload))
    if payload in ("None", "True", "False") or any(_is_literal(name, tree_of(each), payload) for each in holders):
        return None
    return next((each for each in holders if reads_outside(each.__name__)), None)


def tree_of(module: ModuleType) -> ast.Module:
    return ast.parse(Path(module.__file__ or "").read_bytes())


def _holds(module: ModuleType, name: str, payload: str) -> bool:
    return name in vars(module) and repr(vars(module)[name]) == payload


def _holders(name: str, payload: str) -> Iterator[ModuleType]:
    return (module for _, module in user_modules() if _holds(module, name, payload) and module.__file__)


def reads_outside(module: str) -> bool:
    readers = whole_call().variable_readers | whole_call().data_readers
    return any(
        getattr(sys.modules.get(name), "__file__", None) in readers or NATIVE_READERS.search(source)
        for name, source in sources_of(module).items()
    )


def setters_of(name: str, module: str) -> list[str]:
    """The modules that read outside the source, and may put what they read into a global of one that `module` imports."""
    sets = re.compile(rf"\bglobal\b.*\b{name}\b|\.{name} = |\b{name}(\[.*\] = |\.(add|append|extend|setdefault|update)\()")
    return [
        other
        for other, _ in user_modules()
        if sources_of(other).keys() & sources_of(module).keys()
        and any(map(sets.search, sources_of(other).values()))
        and reads_outside(other)
    ]


def sources_of(module: str) -> dict[str, str]:
    known = whole_call().sources
    if module not in known:
        known[module] = with_imports([module])
    return known[module]


def _imports_any(tree: ast.Module, files: set[str]) -> bool:
    imports = " ".join(ast.unparse(node) for node in ast.walk(tree) if isinstance(node, (ast.Import, ast.ImportFrom)))
    return any(Path(file).stem.lower() in words(imports) for file in files)


def _is_literal(name: str, tree: ast.Module, payload: str) -> bool:
    return any(
        isinstance(node, (ast.Assign, ast.AnnAssign))
        and node.value
        and ast.unparse(node.value) == payload
        and name.lower() in words(ast.unparse(node))
        for node in tree.body
    )
