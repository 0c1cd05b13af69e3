"""config.py, as the data that config.yaml would hold."""

from __future__ import annotations

import importlib
import json
import os
import re
import sys
from enum import Enum
from typing import Any

from pydantic import BaseModel
from sqlglot import exp
from sqlmesh.core.config import Config
from sqlmesh.core.config.connection import ConnectionConfig
from sqlmesh.core.loader import SqlMeshLoader
from sqlmesh.utils.errors import ConfigError

from .inputs import note_clock_readers, recording
from .project import ROOT, forget_modules
from .protocol import Json, Request

# What the other engines do with these is not ldk's business, and they may hold credentials.
_LEFT_OUT = ("users", "notification_targets", "cicd_bot", "scheduler", "default_scheduler", "loader_kwargs")
_CATALOG_KEYS = ("type", "database", "project", "catalog")
# Digits, so that int() takes it as a port.
_STAND_IN = 7_318_004_000


def _unchecked(connection: Any, **settings: Any) -> None:
    """A connection's own checks import its driver and insist on its credentials. None is ever opened here."""
    built = type(connection).model_construct(**settings)
    for slot in ("__dict__", "__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__"):
        object.__setattr__(connection, slot, getattr(built, slot))


ConnectionConfig.__init__ = _unchecked


def import_config() -> tuple[Json, dict[str, str]]:
    """The settings, and the stand-ins in them for credentials that the environment lacks, by variable."""
    if not (ROOT / "config.py").is_file():
        return {}, {}
    stand_ins: dict[str, str] = {}
    failures: list[Exception] = []
    while True:
        os.environ.update(stand_ins)
        try:
            with recording() as seen:
                settings = _read_config()
            # One that is not among the settings may have decided a branch.
            if all(text in json.dumps(settings, default=str) for text in stand_ins.values()):
                return settings, stand_ins
        except Exception as error:  # noqa: BLE001 Raised below, unless a stand-in mends it.
            failures.append(error)
            if seen.named_variables and seen.named_variables[-1] not in os.environ:
                stand_ins[seen.named_variables[-1]] = str(_STAND_IN + len(stand_ins))
                continue
        finally:
            for name in stand_ins:
                os.environ.pop(name, None)
        raise failures[0]


def export_config(_args: Json, _request: Request) -> Json:
    forget_modules()
    settings, stand_ins = import_config()
    note_clock_readers()
    return {"settings": _without_other_engines(settings), "standIns": stand_ins}


def _read_config() -> Json:
    sys.modules.pop("config", None)
    config = getattr(importlib.import_module("config"), "config", None)
    if not isinstance(config, Config):
        raise ConfigError("config.py must set `config` to a Config")
    return _plain(config, config.model_defaults.dialect)


def _plain(value: Any, dialect: str | None) -> Json:
    if isinstance(value, exp.Expression):
        return value.sql(dialect=dialect)
    if hasattr(value, "to_expression"):
        return value.to_expression(dialect=dialect).sql(dialect=dialect)
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        given = {
            fields[name].alias or name: item
            for name, item in vars(value).items()
            if name in fields and item is not None and (name == "type_" or item != fields[name].default)
        }
        if "audits" in given:
            given["audits"] = [{"name": name, **args} for name, args in given["audits"]]
        return _plain({key: item for key, item in given.items() if item is not SqlMeshLoader}, dialect)
    if isinstance(value, dict):
        return {str(_plain(key, dialect)): _plain(item, dialect) for key, item in value.items()}
    if isinstance(value, (list, tuple, set, frozenset)):
        return [_plain(item, dialect) for item in value]
    if isinstance(value, Enum):
        return value.value
    return value.pattern if isinstance(value, re.Pattern) else value


def _without_other_engines(settings: Json) -> Json:
    def trimmed(key: str, value: Json) -> Json:
        if key == "gateways":
            return {name or "default": _without_other_engines(gateway) for name, gateway in value.items()}
        if key not in ("connection", "default_connection") or value.get("type") == "trino":
            return value
        catalogs = {"catalogs": dict.fromkeys(value["catalogs"], "")} if value.get("catalogs") else {}
        return {**{name: value[name] for name in _CATALOG_KEYS if name in value}, **catalogs}

    return {
        key: trimmed(key, value)
        for key, value in settings.items()
        if key not in _LEFT_OUT and not key.endswith("test_connection") and value != ""
    }
