"""The project's own lint rules. ldk has SQLMesh's."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sqlglot.helper import ensure_list, subclasses
from sqlmesh.core.context import Context
from sqlmesh.core.linter.rule import Rule
from sqlmesh.utils.metaprogramming import import_python_file

from .faults import describe_fault
from .project import ROOT
from .protocol import Json
from .translate import Catalogs, table_key


def run_rules(file: str, models: list[Any], catalogs: Catalogs) -> dict[str, list[Json]]:
    """By name, the findings of each rule that the file defines."""
    module = import_python_file(ROOT / file, ROOT)
    # A rule may look at the other models. A Context that is never initialised has those, and no connection.
    context = Context.__new__(Context)
    context._models = {model.fqn: model for model in models}
    return {
        rule.name: [
            {"model": table_key(model.fqn, "", catalogs).replace('"', ""), "message": message}
            for model in models
            for message in _violations(rule(context), model)
        ]
        for rule in subclasses(module.__name__, Rule, exclude={Rule})
        if rule.__module__ == module.__name__
    }


def _violations(rule: Any, model: Any) -> Iterator[str]:
    try:
        yield from (each.violation_msg.strip() for each in ensure_list(rule.check_model(model)))
    except Exception as error:  # noqa: BLE001 It matters only if the rule is in use.
        fault = describe_fault(error)
        yield f"The rule failed at {fault.get('file')}:{fault.get('line')}: {fault['message']}"
