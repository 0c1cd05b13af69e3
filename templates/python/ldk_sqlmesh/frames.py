"""A model's DataFrames as Parquet. Each cell is text, which ldk's loader checks against the declared type."""

from __future__ import annotations

import json
from collections.abc import Mapping
from datetime import datetime
from decimal import ROUND_HALF_UP, Context, Decimal
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from sqlglot import exp
from sqlmesh.utils.errors import SQLMeshError

from .protocol import Json
from .results import Convert, Type, member_types, parse_type

_ROWS_IN_FILE = 100_000
_WIDE = Context(prec=400, rounding=ROUND_HALF_UP)


class ParquetFiles:
    def __init__(self, folder: str, columns: Json) -> None:
        self._folder = Path(folder)
        self._names: list[str] = [column["name"] for column in columns]
        self._encoders = [_cell_encoder(parse_type(column["type"])) for column in columns]
        self._cells: list[list[str | None]] = [[] for _ in columns]
        self.paths: list[str] = []

    def add(self, frame: Any) -> None:
        if len(frame) == 0:
            return
        positions = [_position(name, frame) for name in self._names]
        for start in range(0, len(frame), _ROWS_IN_FILE):
            for cells, encode, position in zip(self._cells, self._encoders, positions):
                column = frame.iloc[start : start + _ROWS_IN_FILE, position]
                # As Python's float, a float32 would gain digits.
                cells += map(encode, column.to_numpy() if column.dtype == np.float32 else column.tolist())
            if len(self._cells[0]) >= _ROWS_IN_FILE:
                self.flush()

    def flush(self) -> None:
        if not self._cells[0]:
            return
        self.paths.append(str(self._folder / f"{len(self.paths)}.parquet"))
        texts = pd.DataFrame({f"c{index}": pd.Series(cells, dtype=object) for index, cells in enumerate(self._cells)})
        with duckdb.connect() as connection:
            connection.from_df(texts).project(", ".join(f"{name}::VARCHAR AS {name}" for name in texts)).write_parquet(self.paths[-1])
        self._cells = [[] for _ in self._cells]


def _position(name: str, frame: Any) -> int:
    given = [str(each) for each in frame.columns]
    found = [index for index, each in enumerate(given) if each.lower() == name]
    if len(found) != 1:
        raise SQLMeshError(f"The DataFrame must have the declared column {name} once. It has: {', '.join(given)}.")
    return found[0]


def _cell_encoder(type_: Any) -> Convert:
    encode = _encoder(type_)
    return lambda value: text if (text := encode(value)) is None or type(text) is str else json.dumps(text)


def _encoder(type_: Any) -> Convert:
    """Converts as a CAST to the declared type does. What no CAST could take is left for the loader to refuse."""
    encode = _nested(type_) if type_.this in (Type.ARRAY, Type.MAP, Type.STRUCT) else _scalar(type_)
    return lambda value: None if _is_missing(value) else encode(value)


def _is_missing(value: Any) -> bool:
    return value is None or value is pd.NA or (isinstance(value, (float, datetime, np.generic, Decimal)) and value != value)  # noqa: PLR0124


def _nested(type_: Any) -> Convert:
    members = [_encoder(each) for each in member_types(type_)]
    fields = {each.name.lower(): encode for each, encode in zip(type_.expressions, members)}

    def encode(value: Any) -> Json:
        is_list = isinstance(value, (list, tuple, np.ndarray))
        if type_.this == Type.ARRAY and is_list:
            return list(map(members[0], value))
        if type_.this == Type.MAP and isinstance(value, Mapping):
            return {members[0](key): members[1](item) for key, item in value.items()}
        if type_.this == Type.STRUCT and isinstance(value, Mapping):
            return {key: fields.get(str(key).lower(), _text)(item) for key, item in value.items()}
        if type_.this == Type.STRUCT and is_list and len(value) == len(fields):
            return {name: field(item) for (name, field), item in zip(fields.items(), value)}
        return _text(value)

    return encode


def _scalar(type_: Any) -> Convert:
    if type_.this in exp.DataType.INTEGER_TYPES:
        return _rounding(0)
    if type_.this == Type.DECIMAL:
        return _rounding(int(type_.expressions[1].name))
    if type_.this == Type.FLOAT:
        return lambda value: str(np.float32(value)) if isinstance(value, (int, float, Decimal)) else _text(value)
    if type_.this == Type.DOUBLE:
        return lambda value: repr(float(value)) if isinstance(value, (int, float, Decimal)) else _text(value)
    if type_.this == Type.DATE:
        return lambda value: _text(value.date() if isinstance(value, datetime) else value)
    if type_.this == Type.TIMESTAMP:
        return lambda value: _text(value.replace(tzinfo=None) if isinstance(value, datetime) else value)
    if type_.this == Type.VARBINARY:
        return lambda value: (value.encode() if isinstance(value, str) else bytes(memoryview(value))).hex()
    return _text


def _rounding(scale: int) -> Convert:
    unit = Decimal(1).scaleb(-scale)

    def encode(value: Any) -> str:
        if isinstance(value, (int, np.bool_)):
            return str(int(value))
        if isinstance(value, (float, np.floating, Decimal)) and (number := Decimal(str(value))).is_finite():
            return f"{_WIDE.quantize(number, unit):f}"
        return _text(value)

    return encode


def _text(value: Any) -> str:
    if isinstance(value, (bool, np.bool_)):
        return str(value).lower()
    if isinstance(value, (Mapping, list, tuple, np.ndarray)):
        return json.dumps(value, ensure_ascii=False, default=lambda each: each.tolist() if hasattr(each, "tolist") else str(each))
    return value.decode() if isinstance(value, bytes) else str(value)
