"""From SQLMesh's syntax trees to Trino's SQL."""

from __future__ import annotations

from typing import Any, TypedDict

from sqlglot import ErrorLevel, exp
from sqlmesh.core import dialect as d


class Catalogs(TypedDict):
    # The default catalog of the project's gateway, such as db for db.duckdb.
    written: str
    # The one that takes its place.
    local: str


def to_trino(expression: Any, catalogs: Catalogs, *, pretty: bool = False) -> str:
    expression = expression.copy()
    for node in expression.find_all(exp.Table, exp.Column):
        if node.catalog and node.catalog.lower() == catalogs["written"].lower():
            node.set("catalog", exp.to_identifier(catalogs["local"], quoted=True))
    return str(expression.sql("trino", copy=False, comments=False, pretty=pretty, unsupported_level=ErrorLevel.RAISE))


def table_key(name: str, dialect: str, catalogs: Catalogs) -> str:
    """With its catalog, and quoted for Trino."""
    return to_trino(exp.to_table(d.normalize_model_name(name, catalogs["written"], dialect)), catalogs).lower()


def quote(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
