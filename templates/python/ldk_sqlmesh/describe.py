"""A loaded model or audit, as ldk reads it. src/project/python/translation.ts has the types."""

from __future__ import annotations

from typing import Any

from sqlmesh.core import dialect as d

from .captured import Origin
from .changed_values import changed_values
from .header import audit_header, model_header
from .inputs import Inputs
from .macros import Macros
from .protocol import Json
from .python_models import describe_python
from .signals import describe_signals
from .template import Owner, template
from .translate import Catalogs


def describe_model(model: Any, source: str, catalogs: Catalogs, seen: Inputs, origin: Origin | None) -> Json:
    # Only Python asks for them.
    columns = any(not each.is_value for each in model.python_env.values()) and model.columns_to_types or {}
    options = {
        "model": model.fqn,
        "kind": model.kind.name.value,
        "parents": sorted(model.depends_on),
        "columns": {name: kind.sql() for name, kind in columns.items()},
        "selectsStar": model.is_sql and bool(getattr(model.query, "is_star", False)),
        "schema": model.mapping_schema,
        "optimize": model.optimize_query,
    }
    owner = Owner(
        source, model.dialect, catalogs, model.macro_definitions, model.python_env, model.jinja_macros, seen, options, origin
    )

    def statements(written: list[Any] | None) -> list[Json]:
        return [
            template(each.sql, "statement", owner)
            for each in written or []
            if not isinstance(each.parse(model.dialect), d.MacroDef)
        ]

    return {
        "header": model_header(model, owner),
        "query": _describe_query(model, owner) if model.is_sql else None,
        "python": describe_python(model, owner) if model.is_python else None,
        "signals": describe_signals(model, owner),
        "preStatements": statements(model.pre_statements_),
        "postStatements": statements(model.post_statements_),
        "onVirtualUpdate": statements(model.on_virtual_update_),
    }


def _describe_query(model: Any, owner: Owner) -> Json:
    described = template(model.query_.sql, "query", owner)
    if changes := changed_values(model, owner.source):
        described["foreign"]["changedValues"] = changes
    return described


def describe_audit(audit: Any, source: str, catalogs: Catalogs, macros: Macros, variables: Json) -> Json:
    python_env, jinja = macros.needed_by(
        [audit.query, *audit.expressions, *audit.defaults.values()], audit.dialect, variables
    )
    owner = Owner(source, audit.dialect, catalogs, audit.macro_definitions, python_env, jinja)
    return {"header": audit_header(audit, owner), "query": template(audit.query_.sql, "audit", owner)}
