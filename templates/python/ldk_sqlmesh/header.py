"""The properties of a model or an audit, in the syntax and with the types that ldk reads from a Trino project."""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import Enum
from typing import Any

from sqlglot import exp
from sqlmesh.core import dialect as d
from sqlmesh.core.macros import MacroEvaluator
from sqlmesh.utils.metaprogramming import SqlValue

from .code import BLUEPRINT_VARIABLES, reachable, values_in
from .faults import Unsupported
from .other_engines import is_storage_setting
from .template import Owner, template
from .translate import quote, quote_name, table_key, to_trino

Header = dict[str, str]

_SCHEDULE = ("cron", "cron_tz", "start", "end", "interval_unit_")
_PLAIN = (
    *_SCHEDULE,
    "allow_partials",
    "storage_format",
    "owner",
    "stamp",
    "description",
    "gateway",
    "physical_version",
    "tags",
    "ignored_rules_",
)
_EXPRESSIONS = ("physical_properties_", "session_properties_", "grants_", "partitioned_by_")


def model_header(model: Any, owner: Owner) -> Header:
    blueprint = {
        name: d.parse_one(value.sql, dialect=owner.dialect) if isinstance(value, SqlValue) else exp.convert(value)
        for name, value in values_in(model.python_env, BLUEPRINT_VARIABLES).items()
    }
    columns = model.columns_to_types_ or {}
    is_foreign = bool(owner.catalogs["defaultSchema"])
    names = [name for name in _PLAIN + _EXPRESSIONS if not (is_foreign and is_storage_setting(name, model))]
    header = {
        "name": table_key(model.fqn, "", owner.catalogs),
        "kind": _kind(model.kind, owner),
        **_fields(model, names, owner),
        **_fields(model, ["grants_target_layer"] if model.grants_ else [], owner),
        "depends_on": _tables(model.depends_on_, owner),
        "columns": _list(f"{quote_name(name)} {quote(_value(type_, owner))}" for name, type_ in columns.items()),
        "column_descriptions": _list(
            f"{quote(name)} = {quote(text)}" for name, text in model.column_descriptions.items() if name
        ),
        "grains": _value(model.grains, owner),
        "audits": _list(name + _arguments(arguments, owner) for name, arguments in model.audits),
        "blueprints": _list([_arguments(blueprint, owner)] if blueprint else []),
    }
    return {key: text for key, text in header.items() if text}


def audit_header(audit: Any, owner: Owner) -> Header:
    header = {
        "name": quote(audit.name),
        **_fields(audit, ("skip", "blocking"), owner),
        "defaults": _arguments(audit.defaults, owner),
    }
    if hasattr(audit, "cron"):
        given = [name for name in _SCHEDULE if name in audit.model_fields_set]
        header |= {
            "standalone": "true",
            **_fields(audit, given, owner),
            "depends_on": _tables(audit.depends_on_, owner),
        }
    return {key: text for key, text in header.items() if text}


def _kind(kind: Any, owner: Owner) -> str:
    if kind.is_managed and owner.catalogs["defaultSchema"]:
        # That engine would keep the table equal to its query.
        return "FULL"
    options = _fields(kind, sorted(kind.model_fields_set - {"name", "dialect", "time_column", "csv_settings"}), owner)
    if column := getattr(kind, "time_column", None):
        options["time_column"] = _list(
            [quote_name(column.column.name), *([quote(column.format)] if column.format else [])]
        )
    if settings := getattr(kind, "csv_settings", None):
        options["csv_settings"] = _arguments(settings.dict(), owner)
    written = _list(f"{key} {text}" for key, text in options.items() if text)
    # SQLMesh has names of its own for the two sides of a MERGE.
    return str(kind.name.value) + re.sub(r'"?__MERGE_(TARGET|SOURCE)__"?', lambda side: side[1].lower(), written)


def _fields(node: Any, names: Iterable[str], owner: Owner) -> Header:
    values = {name.rstrip("_"): getattr(node, name, None) for name in names}
    return {name: _value(value, owner) for name, value in values.items() if value is not None}


def _tables(names: set[str] | None, owner: Owner) -> str:
    return _list(table_key(name, "", owner.catalogs) for name in sorted(names or ()) if exp.to_table(name).db)


def _arguments(arguments: dict[str, Any], owner: Owner) -> str:
    return _list(f"{name} := {_value(value, owner)}" for name, value in arguments.items())


def _list(items: Iterable[str]) -> str:
    text = ", ".join(items)
    return text and f"({text})"


def _value(value: Any, owner: Owner) -> str:
    if isinstance(value, exp.Expression):
        return to_trino(value.transform(_without_python, owner), owner.catalogs)
    if isinstance(value, (list, tuple, set)):
        return _list(_value(item, owner) for item in (sorted(value) if isinstance(value, set) else value))
    if isinstance(value, (bool, int)):
        return str(value).lower()
    return quote(value.value if isinstance(value, Enum) else value)


def _without_python(node: Any, owner: Owner) -> Any:
    """ldk expands the other macros in a property itself, each time that it uses it."""
    if type(node) is not d.MacroFunc or node.this.name.lower() not in map(str.lower, owner.python_env):
        return node
    text = node.sql(owner.dialect)
    if template(text, "statement", owner)["foreign"]["reads"]:
        raise Unsupported(f"a Python macro that reads the time in a property of MODEL ({text})")
    result = MacroEvaluator(owner.dialect, python_env=reachable(owner.python_env, text)).transform(node.copy())
    return exp.Tuple(expressions=result) if isinstance(result, list) else result or exp.null()
