"""The Python that a model needs, as data that ldk can keep in state: it holds no variable's value and no secret."""

from __future__ import annotations

import ast
import hashlib
import importlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any, TypedDict

from sqlmesh.core import constants as c
from sqlmesh.utils.metaprogramming import Executable, prepare_env

from .captured import Origin, locate, value_at
from .faults import ModuleEdited
from .global_values import from_environment_in, from_outside_in, tree_of
from .imported import imported_modules
from .inputs import Inputs, whole_call
from .project import is_inside
from .protocol import Json
from .words import words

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


def freeze(python_env: PythonEnv, seen: Inputs | None, origin: Origin | None) -> tuple[Frozen, list[str]]:
    """`seen` is what the code read when it last ran. Also gives the texts in which to look for names, which are not for state."""
    code: dict[str, Json] = {}
    texts: list[str] = []
    identity: dict[str, Json] = {}
    from_environment = set(seen.named_variables if seen else ())
    for name, executable in sorted(python_env.items()):
        if name in _VARIABLES:
            continue
        module = from_environment_in(name, executable.payload) if executable.is_value else None
        if module:
            code[name] = _imported(module, name)
            texts.append(code[name]["payload"])
            identity[name] = ast.unparse(tree_of(module))
            from_environment |= {each for each in whole_call().named_variables if each in identity[name]}
            from_environment |= {each for each in os.environ if repr(each) in identity[name]}
        else:
            code[name] = _stored(name, executable, python_env, origin)
            texts.append(executable.payload)
            identity[name] = _source(executable)
    data = sorted(
        digest(Path(file).read_bytes().hex())
        for file in (seen.data_files if seen else ())
        if is_inside(file) and Path(file).is_file()
    )
    variables = [*values_in(python_env, _VARIABLES), *(f"${name}" for name in from_environment)]
    modules = _module_digests(each.payload for each in python_env.values() if not each.is_value)
    return {"code": code, "digest": digest([identity, data, modules]), "modules": modules, "variables": sorted(variables)}, texts


def _imported(module: ModuleType, name: str) -> Json:
    """A global that may hold a secret is computed again by its module."""
    if all(part.isidentifier() for part in module.__name__.split(".")):
        return {"kind": "import", "payload": f"from {module.__name__} import {name}"}
    return {"kind": "import", "payload": f"{name} = __import__('importlib').import_module({module.__name__!r}).{name}"}


def _stored(name: str, executable: Any, python_env: PythonEnv, origin: Origin | None) -> Json:
    whole, payload = executable.dict(mode="json", exclude={"is_metadata"}), executable.payload
    if not executable.is_value:
        return whole
    if name in BLUEPRINT_VARIABLES:
        return {**whole, **_without_secrets(name, values_in(python_env, (name,)), origin)}
    if module := from_outside_in(name, payload):
        return {**_imported(module, name), "read": _read(name, payload, module=module.__name__)}
    if place := locate(name, payload, {each.lower() for each in python_env}, origin):
        return {**whole, "payload": "None", "read": _read(name, payload, **place)}
    return whole


def _without_secrets(name: str, values: dict[str, Any], origin: Origin | None) -> Json:
    """Of a blueprint's variables."""
    if not origin or not (hidden := origin.from_outside(values)):
        return {}
    kept = {key: value for key, value in values.items() if key not in hidden}
    return {"payload": repr(kept), "read": _read(name, repr(hidden), route=origin.route, keys=list(hidden))}


def _read(name: str, payload: str, **where: Json) -> Json:
    # What a server or the clock gave may differ each time.
    return {**where, "digest": digest([name, payload]), "mayDiffer": whole_call().volatile}


def _read_again(name: str, read: Json) -> Any:
    if "module" in read:
        return getattr(importlib.import_module(read["module"]), name, None)
    value = value_at(read["route"], read.get("setters", []))
    return {key: value.get(key) for key in read["keys"]} if "keys" in read else value


def require_unchanged(frozen: Json) -> None:
    """State keeps only digests of these modules and values, so an edit would otherwise take effect without a plan."""
    planned = frozen["modules"]
    present = _module_digests(f"import {name}" for name in planned)
    if edited := [name for name in planned if present.get(name) != planned[name]]:
        raise ModuleEdited(f"The module {edited[0]} has changed since the last plan")
    for name, each in frozen["code"].items():
        read = each.get("read")
        if read and not read["mayDiffer"] and digest([name, repr(_read_again(name, read))]) != read["digest"]:
            names = " or ".join(read.get("keys", [name]))
            what = f"global {name} of {read['module']}" if "module" in read else f"value {names} of {read['route'][0]}"
            raise ModuleEdited(f"The {what} has changed since the last plan")


def _module_digests(sources: Iterable[str]) -> dict[str, str]:
    return {name: digest(source) for name, source in sorted(imported_modules(sources).items())}


def thaw(code: Json, variables: dict[str, Json]) -> PythonEnv:
    own = {name: value for name, value in variables.items() if not name.startswith("$")}
    return {**{name: _thawed(name, each) for name, each in code.items()}, c.SQLMESH_VARS: Executable.value(own)}


def _thawed(name: str, stored: Json) -> Any:
    executable = Executable(**{key: each for key, each in stored.items() if key != "read"})
    read = stored.get("read", {})
    if "route" not in read:
        return executable
    value = _read_again(name, read)
    return Executable.value({**values_in({name: executable}, (name,)), **value} if "keys" in read else value)


def _source(executable: Any) -> str:
    """In one layout, whichever SQLMesh wrote it."""
    return ast.unparse(ast.parse(executable.payload)) if executable.is_definition else str(executable.payload)
