"""Trino's answer as Python's values. None is rounded."""

from __future__ import annotations

import base64
import re
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from sqlglot import exp

from .protocol import Json

Type = exp.DataType.Type
Convert = Callable[[Any], Any]

_TIMESTAMP = re.compile(r"([^ ]+ [\d:]+)(?:\.(\d+))?(?: (.+))?")
_LARGEST_EXACT_FLOAT = 2**53


def parse_type(text: str) -> Any:
    return exp.DataType.build(text, dialect="trino", udt=True)


def skipping_none(convert: Convert) -> Convert:
    return lambda value: None if value is None else convert(value)


def member_types(type_: Any) -> list[Any]:
    """Of an array, a map or a row."""
    return [each.kind if isinstance(each, exp.ColumnDef) else each for each in type_.expressions]


class Result:
    def __init__(self, columns: Json) -> None:
        self.names: list[str] = [column["name"] for column in columns]
        self.types = [parse_type(column["type"]) for column in columns]
        self._decoders = [_decoder(each) for each in self.types]
        self._columns: list[list[Any]] = [[] for _ in columns]

    def add(self, rows: list[list[Json]]) -> None:
        for values, decode, cells in zip(self._columns, self._decoders, zip(*rows)):
            values += map(decode, cells)

    def rows(self) -> list[tuple[Any, ...]]:
        return list(zip(*self._columns))

    def frame(self, *, has_dates: bool) -> Any:
        """DuckDB gives a DATE as a timestamp, and code that was written for it expects one."""
        import pandas as pd

        series = [_series(values, type_, has_dates) for values, type_ in zip(self._columns, self.types)]
        return pd.DataFrame(dict(enumerate(series))).set_axis(self.names, axis=1)


def _series(values: list[Any], type_: Any, has_dates: bool) -> Any:
    """With the dtype that SQLMesh gives, unless that is a float which would change a value."""
    import pandas as pd

    present = [value for value in values if value is not None]
    if type_.this in exp.DataType.INTEGER_TYPES:
        fits = all(abs(value) <= _LARGEST_EXACT_FLOAT for value in present)
        return pd.Series(values, dtype="int64" if len(present) == len(values) else "float64" if fits else "Int64")
    if type_.this == Type.DECIMAL:
        fits = all(Decimal(repr(float(value))) == value for value in present)
        return pd.Series(values, dtype="float64" if fits else object)
    if type_.this in (Type.FLOAT, Type.DOUBLE):
        return pd.Series(values, dtype="float64")
    if type_.this == Type.TIMESTAMPTZ:
        return pd.Series(pd.to_datetime(values, utc=True))
    if type_.this == Type.TIMESTAMP or (type_.this == Type.DATE and not has_dates):
        return pd.Series(values, dtype="datetime64[ns]" if all(1678 < each.year < 2262 for each in present) else "datetime64[us]")
    return pd.Series(values, dtype=bool if type_.this == Type.BOOLEAN and len(present) == len(values) else object)


def _decoder(type_: Any) -> Convert:
    if type_.this not in (Type.ARRAY, Type.MAP, Type.STRUCT):
        return skipping_none(int if type_.this in exp.DataType.INTEGER_TYPES else _SCALARS.get(type_.this, lambda value: value))
    members = [_decoder(each) for each in member_types(type_)]
    if type_.this == Type.ARRAY:
        return skipping_none(lambda items: list(map(members[0], items)))
    if type_.this == Type.MAP:
        return skipping_none(lambda items: {members[0](key): members[1](value) for key, value in items.items()})
    # JSON puts names such as "1" first, so a named field goes by its name.
    names = [each.name if isinstance(each, exp.ColumnDef) else f"field{index}" for index, each in enumerate(type_.expressions)]
    return skipping_none(lambda fields: {name: decode(fields[name]) for name, decode in zip(names, members)})


def _timestamp(text: str) -> datetime:
    match = _TIMESTAMP.fullmatch(text)
    if not match:
        raise ValueError(f"Python cannot hold the time {text}")
    seconds, fraction, zone = match.groups("")
    local = f"{seconds}.{_microseconds(fraction, text)}"
    if zone[:1] in "+-":
        return datetime.fromisoformat(local + zone)
    return datetime.fromisoformat(local).replace(tzinfo=ZoneInfo(zone))


def _time(text: str) -> time:
    seconds, _, fraction = text.partition(".")
    return time.fromisoformat(f"{seconds}.{_microseconds(fraction, text)}")


def _microseconds(fraction: str, text: str) -> str:
    if fraction[6:].strip("0"):
        raise ValueError(f"{text} is finer than Python's microseconds. CAST it in the query.")
    return fraction[:6].ljust(6, "0")


_SCALARS: dict[Any, Convert] = {
    # The key of a map comes as text.
    Type.BOOLEAN: lambda value: value in (True, "true"),
    Type.FLOAT: float,
    Type.DOUBLE: float,
    Type.DECIMAL: Decimal,
    Type.DATE: date.fromisoformat,
    Type.TIME: _time,
    Type.TIMESTAMP: _timestamp,
    Type.TIMESTAMPTZ: _timestamp,
    Type.VARBINARY: base64.b64decode,
}
