"""Finds expressions that Trino accepts as SQLMesh translates them, and that then have another value."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from .protocol import Json
from .words import words

_ARITHMETIC = (exp.Paren, exp.Neg, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Sum, exp.Coalesce, exp.Nullif)
_IN_TRINO = "in a model with `dialect trino`"


@dataclass
class _Change:
    kinds: type | tuple[type, ...]
    applies: Callable[[Any], object]
    effect: str
    safe: str
    dialects: tuple[str, ...] = ("duckdb", "postgres")


def changed_values(model: Any, source: str) -> list[Json]:
    """`source` is the model's file."""
    # It has types where they are known, and is None if a macro needs the database.
    query = model.render_query()
    unplaced = list(model.query.walk(bfs=False))
    found = {
        (_line(_take_written(node, unplaced), source), change.effect, change.safe)
        for node in (query.walk(bfs=False) if query else ())
        for change in _CHANGES
        if model.dialect.split(",")[0] in change.dialects and isinstance(node, change.kinds) and change.applies(node)
    }
    return [{"line": line, "effect": effect, "safe": safe} for line, effect, safe in sorted(found)]


def _take_written(node: Any, unplaced: list[Any]) -> Any:
    """The most similar part of the query as it was written, since expanding macros loses the positions."""
    own = words(node.sql())
    alike = [(index, words(each.sql())) for index, each in enumerate(unplaced) if type(each) is type(node)]
    best = max(alike, key=lambda each: len(own & each[1]) / (len(own | each[1]) or 1), default=None)
    return unplaced.pop(best[0]) if best else None


def _line(node: Any, source: str) -> int:
    """Zero if it is from a macro. Only names and literals know where they were written."""
    for leaf in node.find_all(exp.Identifier, exp.Literal) if node else ():
        start, end = leaf.meta.get("start", 0), leaf.meta.get("end", -1)
        if leaf.name and source[start : end + 1].strip("\"'").lower() == leaf.name.lower():
            return source.count("\n", 0, start) + 1
    return 0


def _fractions(node: Any) -> set[str]:
    """The kinds of fraction that Trino sees in it. SQLGlot takes 1.5 for a double, and Trino for a decimal."""
    if isinstance(node, exp.Literal):
        return {"double"} if "e" in node.name.lower() else {"decimal"} if "." in node.name else set()
    if isinstance(node, _ARITHMETIC):
        return {"double"} if _becomes_double(node) else set().union(*map(_fractions, node.iter_expressions()))
    return {"decimal"} if node.is_type("decimal") else {"double"} if node.is_type("double", "float") else set()


def _becomes_double(node: Any) -> bool:
    """SQLGlot casts what may be integers, if their engine would not divide them as such."""
    is_float_division = isinstance(node, exp.Div) and not node.args.get("typed")
    return is_float_division and not any(each.is_type(*exp.DataType.REAL_TYPES) for each in node.iter_expressions())


def _divides_decimals(node: Any) -> bool:
    return _fractions(node.this if isinstance(node, exp.Avg) else node) == {"decimal"}


def _may_be_null(nodes: list[Any]) -> bool:
    return not all(isinstance(each, (exp.Literal, exp.Coalesce, exp.Count)) for each in nodes)


def _is_unguarded(node: Any) -> bool:
    return not isinstance(node.parent, (exp.Coalesce, exp.Nullif))


def _counts_boundaries(node: Any) -> bool:
    unit = node.text("unit").upper()
    ends = (node.this, node.expression)
    is_whole = all(each.text("unit").upper() == unit or (unit == "DAY" and each.is_type("date")) for each in ends)
    return unit != "WEEK" and not is_whole


def _is_day_of_week(node: Any) -> bool:
    return node.name.upper() == "DOW" and not (isinstance(node.parent, exp.Mod) and node.parent.right.name == "7")


_CHANGES = (
    _Change(exp.IntDiv, bool, "a // b is rounded, so that 7 // 2 is 4", "trunc(a / b)::bigint"),
    _Change(
        exp.Mod,
        lambda node: node.arg_key == "expression" and isinstance(node.parent, (exp.Mul, exp.Div, exp.Mod)),
        "x * mod(a, b) becomes (x * a) % b",
        "x * (mod(a, b))",
    ),
    _Change(
        (exp.Div, exp.Avg),
        _divides_decimals,
        "a quotient or an average of decimals gains no digits, so that 100.0 * 7 / 9 is 77.8",
        "a::double precision / b, or avg(a::double precision)",
    ),
    _Change(
        exp.Cast,
        lambda node: node.to.is_type("decimal") and not node.to.expressions,
        "x::numeric is rounded to a whole number",
        "x::numeric(38, 9)",
    ),
    _Change(
        exp.Log,
        lambda node: isinstance(node.parent, (exp.Floor, exp.Ceil)),
        "a logarithm is inexact, so that floor(log10(1000)) is 2",
        "floor(round(log10(x), 12))",
    ),
    _Change(
        (exp.PercentileCont, exp.PercentileDisc),
        lambda node: isinstance(node.parent, exp.WithinGroup),
        "a percentile is approximate, so that the median of 1, 2, 3 and 10 is 3",
        "a query that picks the rows by row_number()",
    ),
    _Change((exp.First, exp.Last), lambda node: isinstance(node.this, exp.Order), "first(x ORDER BY y) and last() give any value", "min_by(x, y) or max_by(x, y)"),
    _Change(
        (exp.Greatest, exp.Least),
        lambda node: _may_be_null(list(node.iter_expressions())),
        "greatest() and least() are NULL if any value is",
        "greatest(coalesce(a, b), coalesce(b, a))",
    ),
    _Change(exp.Extract, _is_day_of_week, "the dow of a Sunday is 7, not 0", "extract(dow FROM d) % 7"),
    _Change(exp.DayOfWeek, bool, "dayofweek() counts from 1, not 0", "extract(dow FROM d) % 7"),
    _Change(
        exp.DateDiff,
        _counts_boundaries,
        "date_diff() counts whole units, not the boundaries between them",
        "date_diff('month', date_trunc('month', a), date_trunc('month', b))",
        ("duckdb",),
    ),
    _Change(
        exp.AtTimeZone,
        lambda node: node.this.is_type("timestamp", "timestampntz") and node.text("zone").upper() != "UTC",
        "AT TIME ZONE takes a timestamp with no zone for UTC, not for a time in that zone",
        f"with_timezone(t, zone) {_IN_TRINO}",
    ),
    _Change(
        exp.TimeToStr,
        lambda node: re.search(r"(?<!%)\b(mon|Q\b|I[%W]|[AP]M\b)", node.text("format"), re.IGNORECASE),
        "to_char() prints Mon, Month, Q, IYYY, IW and AM as they are written",
        f"date_format() {_IN_TRINO}",
        ("postgres",),
    ),
    _Change(exp.ConcatWs, lambda node: _may_be_null(node.expressions), "concat_ws() is NULL if any value is", "array_to_string(ARRAY[a, b], '-')"),
    _Change(
        exp.SplitPart,
        lambda node: _is_unguarded(node) and node.text("part_index") != "1",
        "split_part() gives NULL past the last part, not ''",
        "coalesce(split_part(...), '')",
    ),
    _Change(exp.RegexpExtract, _is_unguarded, "regexp_extract() gives NULL with no match, not ''", "coalesce(regexp_extract(...), '')", ("duckdb",)),
    _Change(
        exp.RegexpReplace,
        lambda node: node.args.get("single_replace") and not re.search(r"^\^|\$$", node.text("expression")),
        "regexp_replace() replaces every match, not the first",
        "a pattern that starts with ^",
    ),
    _Change(exp.Right, bool, "right(s, n) loses characters if s has fewer than n", "reverse(left(reverse(s), n))"),
    _Change(exp.Substring, lambda node: node.text("start") == "0", "substring(s, 0, n) is empty", "substring(s, 1, n - 1)"),
    _Change(
        (exp.Like, exp.ILike),
        lambda node: "\\" in node.text("expression") and not isinstance(node.parent, exp.Escape),
        "a backslash in LIKE escapes nothing",
        "LIKE 'a!_b' ESCAPE '!'",
        ("postgres",),
    ),
    _Change(
        exp.Cast,
        lambda node: node.to.is_type("json", "jsonb") and not node.this.is_type("json", "jsonb"),
        "text::json is a JSON string, in which -> and ->> find nothing",
        f"json_parse(text) {_IN_TRINO}",
    ),
)
