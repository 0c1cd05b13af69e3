"""Finds where a value that SQLMesh has copied came from. One from outside the source may be a secret."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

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
    return next(filter(_reads_outside, holders), None)


def is_read_by_class(name: str, payload: str) -> bool:
    """Whether it is only an attribute that a class takes from outside the source. The class's own text sets it again."""
    return not any(_holders(name, payload)) and any(
        isinstance(each, type) and _holds(each, name, payload) and _reads_outside(module)
        for _, module in user_modules()
        for each in list(vars(module).values())
    )


def tree_of(module: ModuleType) -> ast.Module:
    return ast.parse(Path(module.__file__ or "").read_bytes())


def _holds(owner: Any, name: str, payload: str) -> bool:
    return name in vars(owner) and repr(vars(owner)[name]) == payload


def _holders(name: str, payload: str) -> Iterator[ModuleType]:
    return (module for _, module in user_modules() if _holds(module, name, payload) and module.__file__)


def _reads_outside(module: ModuleType) -> bool:
    readers = whole_call().variable_readers | whole_call().data_readers
    return any(
        getattr(sys.modules.get(name), "__file__", None) in readers or NATIVE_READERS.search(source)
        for name, source in with_imports([module.__name__]).items()
    )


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
