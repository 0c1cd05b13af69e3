"""The project's folder, as a place to import from."""

from __future__ import annotations

import importlib
import importlib.abc
import linecache
import os
import re
import sys
import sysconfig
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

ROOT = Path.cwd()

_INSTALLED = (sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib"), str(Path(__file__).parent.parent))


def is_users(path: str) -> bool:
    """Whether the file is no part of Python, of an installed package or of ldk."""
    return os.path.isabs(path) and not path.startswith(_INSTALLED) and not re.search("(site|dist)-packages", path)


def is_inside(path: str) -> bool:
    return Path(path).is_relative_to(ROOT)


def relative(path: str | Path) -> str:
    return Path(path).relative_to(ROOT).as_posix() if is_inside(str(path)) else str(path)


def user_modules() -> Iterator[tuple[str, ModuleType]]:
    for name, module in list(sys.modules.items()):
        # Not getattr, which wakes lazy modules.
        held = vars(module) if isinstance(module, ModuleType) else {}
        # A package with no __init__.py has no file, and still holds its modules.
        folders = getattr(held.get("__path__"), "_path", ())
        if is_users(held.get("__file__") or next(iter(folders), "")):
            yield name, module


def forget_modules() -> None:
    """So that edits are seen."""
    for name, _ in list(user_modules()):
        del sys.modules[name]
    linecache.clearcache()
    importlib.invalidate_caches()


def enter() -> None:
    sys.path.insert(0, str(ROOT))
    sys.meta_path.insert(0, _VulcanAsSqlmesh())


class _VulcanAsSqlmesh(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Vulcan is a fork of SQLMesh under another name."""

    def find_spec(self, fullname: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(fullname, self) if fullname.split(".")[0] == "vulcan" else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(module.__name__.replace("vulcan", "sqlmesh", 1))
