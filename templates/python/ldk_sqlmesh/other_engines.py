"""What a project for another engine may hold, and Trino would reject although it has the same meaning."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from sqlglot import exp

# They change no row, and mean nothing to Iceberg.
_UPKEEP = re.compile(
    r"((CREATE|DROP)( UNIQUE)?( (NON)?CLUSTERED)? INDEX|(FORCE )?INSTALL|LOAD(?! DATA)|VACUUM|ANALYZE|CHECKPOINT|GRANT|REVOKE)\b",
    re.IGNORECASE,
)
_DATE_PARTS = ("year", "quarter", "month", "day", "hour", "minute")
_TYPES = {
    **dict.fromkeys(("UTINYINT", "USMALLINT", "SMALLSERIAL", "SERIAL"), "INT"),
    **dict.fromkeys(("UINT", "BIGSERIAL"), "BIGINT"),
    **dict.fromkeys(("UBIGINT", "INT128", "UINT128"), "DECIMAL(38, 0)"),
    "JSONB": "JSON",
}
_STORAGE = ("storage_format", "physical_properties_", "session_properties_", "partitioned_by_")


def is_upkeep(statement: Any, dialect: str) -> bool:
    return not isinstance(statement, exp.Query) and bool(_UPKEEP.match(statement.sql(dialect, comments=False)))


def is_storage_setting(name: str, model: Any) -> bool:
    """Whether a property of MODEL only tunes that engine."""
    return name in _STORAGE and not (name == "partitioned_by_" and model.kind.is_incremental_by_partition)


def add_default_schema(expression: Any, schema: str) -> None:
    ctes = {cte.alias.lower() for cte in expression.find_all(exp.CTE)}
    for table in expression.find_all(exp.Table):
        if isinstance(table.this, exp.Identifier) and not table.db and table.name.lower() not in ctes:
            table.set("db", exp.to_identifier(schema, quoted=True))


def schema_creation(statements: list[Any], schema: str) -> list[Any]:
    """That engine always has its default schema."""
    created = [each.this.find(exp.Table) for each in statements if isinstance(each, exp.Create)]
    if not any(table and table.name and table.db.lower() in ("", schema) for table in created):
        return []
    return [exp.Create(this=exp.Table(db=exp.to_identifier(schema, quoted=True)), kind="SCHEMA", exists=True)]


def respell(expression: Any) -> None:
    """SQLGlot writes these in a way that Trino rejects, or that makes two windows overlap."""
    for node in reversed(list(expression.walk())):
        if spelling := _SPELLINGS.get(type(node)):
            spelling(node)


def _empty_select(node: Any) -> None:
    """PostgreSQL's SELECT FROM."""
    if not node.expressions:
        node.set("expressions", [exp.Literal.number(1)])


def _in_list(node: Any) -> None:
    """DuckDB's x IN [1, 2]."""
    if isinstance(node.args.get("field"), exp.Array):
        node.set("expressions", node.args.pop("field").expressions)


def _series(node: Any) -> None:
    """generate_series and range as a table, whose alias SQLGlot takes for the column's name."""
    series, alias = node.this, node.args.get("alias")
    if not isinstance(series, exp.GenerateSeries) or not alias or node.args.get("joins"):
        return
    name = "range" if series.args.get("is_end_exclusive") else "generate_series"
    # SQLGlot would lose the last value of range(0, 5, 2), so that stays an error.
    if name != "range" or not series.args.get("step"):
        alias.set("columns", alias.columns or [exp.to_identifier(name)])
        # Without a step, Trino would count down to an end that lies before the start.
        series.set("step", series.args.get("step") or exp.Literal.number(1))
        node.replace(exp.Unnest(expressions=[series], alias=alias))


def _string_agg(node: Any) -> None:
    """Trino insists on an order, and with DISTINCT allows only that of the values."""
    values = node.this
    if not isinstance(values, (exp.Order, exp.Limit)):
        key = values.expressions[0] if isinstance(values, exp.Distinct) else values
        node.set("this", exp.Order(this=values, expressions=[exp.Ordered(this=key.copy(), nulls_first=False)]))


def _hash(node: Any) -> None:
    """Trino hashes only bytes, and gives bytes."""
    if node.this.is_type("binary", "varbinary") or isinstance(node.this, exp.Encode):
        return
    node.set("this", exp.Encode(this=node.this, charset=exp.Literal.string("utf-8")))
    if isinstance(node, (exp.SHA, exp.SHA2)):
        as_text = node.replace(exp.Lower())
        as_text.set("this", exp.Anonymous(this="TO_HEX", expressions=[node]))


def _concatenation(node: Any) -> None:
    """Trino joins only text. It writes these types as the other engines do, but not a double."""
    parts = list(node.iter_expressions())
    for part in [] if any(each.is_type("array") for each in parts) else parts:
        if part.is_type(*exp.DataType.INTEGER_TYPES, "decimal", "date"):
            part.replace(exp.cast(part.copy(), "text"))


def _group_by_all(node: Any) -> None:
    items = node.parent.expressions
    if node.args.get("all") and not node.expressions and not node.parent.is_star:
        keys = [at for at, item in enumerate(items, 1) if item.find(exp.Column) and not item.find(exp.AggFunc, exp.Window)]
        node.replace(exp.Group(expressions=[exp.Literal.number(at) for at in keys]) if keys else None)


def _having_alias(node: Any) -> None:
    """Outside an aggregate, a name that is not grouped by can only be an alias."""
    select = node.parent
    grouped = {column.name.lower() for column in (select.args.get("group") or exp.Group()).find_all(exp.Column)}
    totals = {each.alias.lower(): each.this for each in select.expressions if each.alias and each.find(exp.AggFunc)}
    for column in list(node.find_all(exp.Column)):
        name = column.name.lower()
        if name in totals and name not in grouped and column.find_ancestor(exp.AggFunc, exp.Select) is select:
            column.replace(exp.paren(totals[name]))


def _unknown_function(node: Any) -> None:
    if len(node.expressions) != 2:
        return
    name, (first, second) = node.name.lower(), node.expressions
    # Only the parts that every engine counts alike.
    if name in ("date_part", "datepart") and first.name.lower() in _DATE_PARTS:
        node.replace(exp.Extract(this=exp.var(first.name.upper()), expression=second))
    elif name == "try_strptime" and second.is_string:
        node.replace(exp.Try(this=exp.StrToTime(this=first, format=second)))


def _microseconds(node: Any) -> None:
    """Trino would round them away, and so make the next midnight of @end_dt."""
    if not any(re.search(r":\d\d\.\d{3}0*[1-9]", text.name) for text in node.find_all(exp.Literal)):
        return
    if isinstance(node, exp.TimeStrToTime):
        node = node.replace(exp.cast(node.this, "timestamptz" if node.args.get("zone") else "timestamp"))
    if node.to.is_type("timestamp", "timestampntz", "timestamptz") and not node.to.expressions:
        node.to.set("expressions", [exp.DataTypeParam(this=exp.Literal.number(6))])


def _type(node: Any) -> None:
    if name := _TYPES.get(getattr(node.this, "name", "")):
        node.replace(exp.DataType.build(name))


_SPELLINGS: dict[type, Callable[[Any], None]] = {
    exp.Select: _empty_select,
    exp.In: _in_list,
    exp.Table: _series,
    exp.GroupConcat: _string_agg,
    **dict.fromkeys((exp.MD5, exp.MD5Digest, exp.SHA, exp.SHA1Digest, exp.SHA2, exp.SHA2Digest), _hash),
    **dict.fromkeys((exp.Concat, exp.DPipe), _concatenation),
    **dict.fromkeys((exp.Cast, exp.TimeStrToTime), _microseconds),
    exp.Group: _group_by_all,
    exp.Having: _having_alias,
    exp.Anonymous: _unknown_function,
    exp.DataType: _type,
}
