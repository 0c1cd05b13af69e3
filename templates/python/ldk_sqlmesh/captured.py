"""Finds again a value that a macro, a signal or a model has captured, so that state need not hold it.

SQLMesh copies all that such a function can reach: closures, attributes of classes, and the globals of its helpers.
No import gives most of those, so state keeps the way from the function to the value.
"""

from __future__ import annotations

import ast
import importlib
import inspect
import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlmesh.utils import registry_decorator
from sqlmesh.utils.metaprogramming import SqlValue, func_globals

from .faults import ModuleEdited
from .global_values import reads_outside, setters_of, sources_of
from .inputs import note_registered, whole_call
from .project import is_inside, is_users
from .protocol import Json
from .words import words

_REGISTERED = "__ldk_registered__"

# The name of a module, that of a function which it registers, and then the names to follow.
Route = list[str]


@dataclass
class Registered:
    """A function, as the import of a module has registered it."""

    module: str
    kind: str
    name: str
    function: Any
    blueprints: list[Any]

    @property
    def route(self) -> Route:
        return [self.module, f"{self.kind} {self.name}"]

    def spells_out(self, payload: str) -> bool:
        """Whether each text and number in the value is in the source, which state holds anyway."""
        try:
            return _constants(payload) <= self._written
        except SyntaxError:
            return False

    def blueprint_step(self, blueprint: dict[str, Any]) -> str:
        """By the values that are in its model's name, since the list may come in another order next time."""
        return repr(sorted((key, str(value)) for key, value in blueprint.items() if key in words(self.name)))

    @cached_property
    def reached(self) -> list[tuple[Route, Any]]:
        """The nearest first."""
        found, visited = [([*self.route, "function"], self.function)], set()
        for route, each in found:
            if id(each) not in visited:
                visited.add(id(each))
                found += [([*route, name], held) for name, held in _held_by(each).items()]
        return found

    @cached_property
    def _written(self) -> set[Any]:
        return set().union(*map(_constants, sources_of(self.module).values()))


@dataclass
class Origin:
    """What a model of a Python file was made from."""

    registered: Registered
    blueprint: dict[str, Any]

    @property
    def route(self) -> Route:
        return [*self.registered.route, self.registered.blueprint_step(self.blueprint)]

    def from_outside(self, variables: dict[str, Any]) -> dict[str, Any]:
        """Those of its blueprint that may be secrets. Its name is none."""
        registered = self.registered
        return {
            key: value
            for key, value in sorted(variables.items())
            if key in self.blueprint.keys() - words(registered.name)
            and not isinstance(value, SqlValue)
            and reads_outside(registered.module)
            and not registered.spells_out(repr(value))
        }


def origins_of(decorator: Any) -> list[Origin]:
    """One for each of its blueprints, in their order, or else one for all of its models."""
    registered = decorator.ldk_registered
    return [Origin(registered, each) for each in registered.blueprints or [{}]]


def locate(name: str, payload: str, names: set[str], origin: Origin | None) -> Json:
    """The arguments of `value_at`, or None if the value may be kept. `names` has the macros and signals in use."""
    used = [each for each in whole_call().registered if each.kind != "python_models" and each.name in names]
    found = []
    for registered in [origin.registered, *used] if origin else used:
        if registered.spells_out(payload):
            continue
        is_reader = reads_outside(registered.module)
        setters = [] if is_reader else setters_of(name, registered.module)
        if is_reader or setters:
            found += [(route, setters, value) for route, value in registered.reached if route[-1] == name]
    # Two functions may each have a value of this name, and SQLMesh keeps the first.
    found.sort(key=lambda each: repr(each[2]) != payload)
    return {"route": found[0][0], "setters": found[0][1]} if found else None


def value_at(route: Route, setters: list[str]) -> Any:
    for setter in setters:
        importlib.import_module(setter)
    module, first, *steps = route
    value = getattr(importlib.import_module(module), _REGISTERED, {}).get(first)
    for step in steps:
        held = _held_by(value)
        if step not in held:
            raise ModuleEdited(f"The module {module} has changed since the last plan")
        value = held[step]
    return value


def _held_by(owner: Any) -> dict[str, Any]:
    if isinstance(owner, Registered):
        return {"function": owner.function, **{owner.blueprint_step(each): each for each in owner.blueprints}}
    if inspect.isclass(owner) and _is_copied(getattr(sys.modules.get(owner.__module__), "__file__", None) or ""):
        members = {name: each for name, each in vars(owner).items() if name == "__init__" or not name.startswith("__")}
        bases = {f"base {each.__qualname__}": each for each in owner.__bases__}
        return {**bases, **{name: getattr(each, "__func__", each) for name, each in members.items()}}
    wrapped = {"__wrapped__": owner.__wrapped__} if callable(owner) and hasattr(owner, "__wrapped__") else {}
    is_copied = inspect.isfunction(owner) and _is_copied(owner.__code__.co_filename)
    return {**wrapped, **(func_globals(owner) if is_copied else {})}


def _is_copied(file: str) -> bool:
    return is_users(file) and is_inside(file)


def _constants(source: str) -> set[Any]:
    values = (node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant))
    return {each for each in values if each and each is not True}


_register = registry_decorator.__call__


def _note_registered(decorator: Any, function: Any) -> Any:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    given = getattr(decorator, "kwargs", {}).get("blueprints", [])
    is_listed = isinstance(given, (list, tuple)) and all(isinstance(each, dict) for each in given)
    blueprints = [{key.lower(): value for key, value in each.items()} for each in given] if is_listed else []
    name = str(decorator.name or function.__name__).lower()
    registered = Registered(frame.f_globals.get("__name__", ""), decorator.registry_name, name, function, blueprints)
    decorator.ldk_registered = registered
    if is_users(frame.f_code.co_filename):
        frame.f_globals.setdefault(_REGISTERED, {})[registered.route[1]] = registered
        note_registered(registered)
    return _register(decorator, function)


registry_decorator.__call__ = _note_registered
