"""The Python that a model needs, as data that ldk can keep in state: it holds no variable's value and no secret."""

from __future__ import annotations

import ast
import hashlib
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypedDict

from sqlmesh.core import constants as c
from sqlmesh.utils.metaprogramming import Executable, prepare_env

from .faults import ModuleEdited
from .imported import imported_modules
from .inputs import Inputs, whole_call
from .project import is_inside, user_modules
from .protocol import Json

_VARIABLES = (c.SQLMESH_VARS, c.SQLMESH_VARS_METADATA)
BLUEPRINT_VARIABLES = (c.SQLMESH_BLUEPRINT_VARS, c.SQLMESH_BLUEPRINT_VARS_METADATA)

PythonEnv = dict[str, Any]


class Frozen(TypedDict):
    code: Json
    digest: str
    # By name, the digests of the user's modules that it imports when it runs.
    modules: dict[str, str]
    # Those of config.yaml by name, and those of the environment as $NAME.
    variables: list[str]


def digest(value: Json) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:32]


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def reachable(python_env: PythonEnv, text: str) -> PythonEnv:
    """The part that `text` may use. A model's whole environment also serves its audits and signals."""
    found = {name: each for name, each in python_env.items() if name in _VARIABLES + BLUEPRINT_VARIABLES}
    mentioned = words(text)
    while more := {name: each for name, each in python_env.items() if name.lower() in mentioned and name not in found}:
        found.update(more)
        mentioned |= words(" ".join(each.payload for each in more.values()))
    return found


def values_in(python_env: PythonEnv, names: tuple[str, ...]) -> dict[str, Any]:
    held = prepare_env({name: python_env[name] for name in names if name in python_env})
    return {key: value for name in names for key, value in held.get(name, {}).items()}


def freeze(python_env: PythonEnv, seen: Inputs | None = None) -> Frozen:
    """`seen` is what the code read when it last ran."""
    code: dict[str, Json] = {}
    identity: dict[str, Json] = {}
    from_environment = set(seen.named_variables if seen else ())
    for name, executable in sorted(python_env.items()):
        if name in _VARIABLES:
            continue
        module = _computed_in(name, executable)
        if module:
            # It may hold a secret, so its module computes it again.
            code[name] = {"kind": "import", "payload": f"from {module.__name__} import {name}"}
            identity[name] = ast.unparse(ast.parse(Path(module.__file__).read_bytes()))
            from_environment |= {each for each in whole_call().named_variables if each in identity[name]}
            from_environment |= {each for each in os.environ if repr(each) in identity[name]}
        else:
            code[name] = executable.dict(mode="json", exclude={"is_metadata"})
            identity[name] = _source(executable)
    data = sorted(
        digest(Path(file).read_bytes().hex())
        for file in (seen.data_files if seen else ())
        if is_inside(file) and Path(file).is_file()
    )
    variables = [*values_in(python_env, _VARIABLES), *(f"${name}" for name in from_environment)]
    modules = _module_digests(each.payload for each in python_env.values() if not each.is_value)
    return {"code": code, "digest": digest([identity, data, modules]), "modules": modules, "variables": sorted(variables)}


def require_modules(planned: dict[str, str]) -> None:
    """State does not keep their source, so an edit would otherwise take effect without a plan."""
    present = _module_digests(f"import {name}" for name in planned)
    if edited := [name for name in planned if present.get(name) != planned[name]]:
        raise ModuleEdited(f"The module {edited[0]} has changed since the last plan")


def _module_digests(sources: Iterable[str]) -> dict[str, str]:
    return {name: digest(source) for name, source in sorted(imported_modules(sources).items())}


def thaw(code: Json, variables: dict[str, Json]) -> PythonEnv:
    own = {name: value for name, value in variables.items() if not name.startswith("$")}
    return {**{name: Executable(**each) for name, each in code.items()}, c.SQLMESH_VARS: Executable.value(own)}


def _source(executable: Any) -> str:
    """In one layout, whichever SQLMesh wrote it."""
    return ast.unparse(ast.parse(executable.payload)) if executable.is_definition else str(executable.payload)


def _computed_in(name: str, executable: Any) -> Any:
    """The module in which a global got its value, if that may have come from the environment."""
    if not executable.is_value:
        return None
    readers = whole_call().variable_readers
    for _, module in user_modules():
        if name in vars(module) and repr(vars(module)[name]) == executable.payload and module.__file__:
            tree = ast.parse(Path(module.__file__).read_bytes())
            if (module.__file__ in readers or _imports_any(tree, readers)) and not _is_literal(
                name, tree, executable.payload
            ):
                return module
    return None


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
