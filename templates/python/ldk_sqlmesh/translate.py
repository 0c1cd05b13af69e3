"""From SQLMesh's syntax trees to Trino's SQL."""

from __future__ import annotations

import re
from typing import Any, TypedDict

from sqlglot import ErrorLevel, exp
from sqlglot.errors import UnsupportedError
from sqlmesh.core import dialect as d

from .other_engines import add_default_schema, respell

_FILE_READER = re.compile(r"(read_\w+|\w+_scan|st_read|glob)\(", re.IGNORECASE)
_FILE_NAME = re.compile(r"\.(csv|tsv|parquet|json|jsonl|ndjson|xlsx)(\.gz)?$", re.IGNORECASE)
_TRINO_TYPES = {
    "BOOLEAN": "BOOLEAN",
    "DATE": "DATE",
    **dict.fromkeys(("DATETIME", "TIMESTAMP", "TIMESTAMPNTZ"), "TIMESTAMP(6)"),
    **dict.fromkeys(("TIMESTAMPTZ", "TIMESTAMPLTZ"), "TIMESTAMP(6) WITH TIME ZONE"),
}


class ReadsFile(UnsupportedError):  # type: ignore[misc]
    def __init__(self, reader: str) -> None:
        super().__init__(f"{reader} reads a file, which Trino cannot")


class Catalogs(TypedDict):
    # The default catalog of the project's gateway, such as db for db.duckdb.
    written: str
    # The one that takes its place.
    local: str
    # Where the gateway finds a table that has no schema. Empty if, and only if, the gateway is Trino.
    defaultSchema: str


def to_trino(expression: Any, catalogs: Catalogs, *, pretty: bool = False) -> str:
    # Under a parent, since the node itself may be replaced.
    expression = exp.Paren(this=expression.copy())
    for node in expression.find_all(exp.Table, exp.Column):
        if node.catalog and node.catalog.lower() == catalogs["written"].lower():
            node.set("catalog", exp.to_identifier(catalogs["local"], quoted=True))
    for table in expression.find_all(exp.Table):
        _refuse_file_reader(table)
    if schema := catalogs["defaultSchema"]:
        respell(expression)
        add_default_schema(expression, schema)
    return str(expression.this.sql("trino", copy=False, comments=False, pretty=pretty, unsupported_level=ErrorLevel.RAISE))


def _refuse_file_reader(table: Any) -> None:
    call = table.this.sql("duckdb") if isinstance(table.this, exp.Func) else ""
    if reader := _FILE_READER.match(call):
        raise ReadsFile(reader[1].lower())
    if not table.db and _FILE_NAME.search(table.name):
        raise ReadsFile(f"'{table.name}'")


def with_typed_text(expression: Any) -> Any:
    """Other engines read a string as the type of what it is compared with. Trino refuses the comparison."""
    for node in list(expression.find_all(exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between, exp.In)):
        operands = list(node.iter_expressions())
        kind = next((each.type for each in operands if not each.is_string and each.type), None)
        for text in [each for each in operands if each.is_string and kind]:
            text.replace(_as_type(text, kind))
    return expression


def _as_type(text: Any, kind: Any) -> Any:
    if kind.is_type(*exp.DataType.NUMERIC_TYPES) and re.fullmatch(r"\d+(\.\d+)?", text.name):
        return exp.Literal.number(text.name)
    name = _TRINO_TYPES.get(kind.this.name)
    return exp.cast(text.copy(), name, dialect="trino") if name else text


def table_key(name: str, dialect: str, catalogs: Catalogs) -> str:
    """With its catalog, and quoted for Trino."""
    return to_trino(exp.to_table(d.normalize_model_name(name, catalogs["written"], dialect)), catalogs).lower()


def quote(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
