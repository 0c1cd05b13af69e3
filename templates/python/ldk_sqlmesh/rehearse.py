"""A whole plan by SQLMesh itself, for `ldk check --rehearse`. ldk sees each statement before Trino does."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

import sqlmesh
from sqlglot import exp
from sqlglot.parser import Parser
from sqlmesh.core import constants, loader
from sqlmesh.core.config import Config
from sqlmesh.core.config.connection import ConnectionConfig
from sqlmesh.core.console import NoopConsole, set_console
from sqlmesh.core.context import Context
from sqlmesh.core.model.definition import _Model
from sqlmesh.utils.errors import ConfigError, NodeAuditsErrors

from .project import ROOT, relative
from .protocol import Json, Request
from .translate import Catalogs
from .vulcan import parse_file, take_extras


class _Failures(NoopConsole):  # type: ignore[misc]
    def __init__(self) -> None:
        self.by_model: dict[str, str] = {}

    def log_failed_models(self, errors: list[Any]) -> None:
        for error in errors:
            name = getattr(error.node, "snapshot_name", None) or error.node.name
            self.by_model.setdefault(name, _reason(error.__cause__ or error))


def rehearse(args: Json, request: Request) -> Json:
    # config.py has switched off the checks of connections, and here one is opened.
    del ConnectionConfig.__init__
    # A forked worker would outlive a kill.
    constants.MAX_FORK_WORKERS = 1
    loader.parse = _parse_as_vulcan
    _confine(request)
    _place_faults()
    _rename_catalog(args["catalogs"])
    failures = _Failures()
    set_console(failures)
    unread: dict[str, str] = {}
    models: list[Json] = []
    error = None
    try:
        context = _load(args, unread)
        error = _build(context, args["executionTime"], failures.by_model)
        models = _outcomes(context, failures.by_model, is_complete=error is None)
    except ConfigError as fault:
        error = _reason(fault)
    files = [{"file": file, "error": reason} for file, reason in unread.items()]
    return {"version": sqlmesh.__version__, "models": files + models, **({"error": error} if error else {})}


def _parse_as_vulcan(source: str, default_dialect: str) -> list[Any]:
    expressions = parse_file(source, default_dialect)
    take_extras(expressions)
    return expressions


def _confine(request: Request) -> None:
    # Only a rehearsal needs the driver.
    from trino.dbapi import Cursor

    execute = Cursor.execute

    def confined(cursor: Any, operation: str, params: Any = None) -> Any:
        return execute(cursor, request.ask(operation) or "SELECT 1 WHERE false", params)

    Cursor.execute = confined


def _rename_catalog(catalogs: Catalogs) -> None:
    """As translate.py does, but before SQLMesh links the models by their names."""
    parse = Parser._parse_table_parts

    def renaming(*args: Any, **kwargs: Any) -> Any:
        table = parse(*args, **kwargs)
        if isinstance(table, exp.Table) and table.catalog.lower() == catalogs["written"].lower():
            table.set("catalog", exp.to_identifier(catalogs["local"], quoted=True))
        return table

    if catalogs["written"] != catalogs["local"]:
        Parser._parse_table_parts = renaming


def _load(args: Json, unread: dict[str, str]) -> Any:
    """Without the models' files that cannot be loaded, which go into `unread`."""
    while True:
        config = Config(**json.loads(args["settings"]))
        config.model_defaults.dialect = _dialect(config.model_defaults.dialect, args["catalogs"])
        for gateway in config.gateways.values():
            gateway.connection.source = args["source"]
        config.ignore_patterns = [*config.ignore_patterns, *unread]
        try:
            return Context(paths=ROOT, config=config)
        except ConfigError as error:
            file = relative(Path(getattr(error, "location", None) or ROOT))
            if not file.startswith("models/") or file in unread:
                raise
            unread[file] = _reason(error)


def _dialect(written: str | None, catalogs: Catalogs) -> str:
    """SQLMesh finds none of its own tables on Trino by Snowflake's upper-case names, and leaves them empty."""
    if written == "snowflake" and catalogs["defaultSchema"]:
        return "snowflake,normalization_strategy=lowercase"
    return written or "trino"


def _place_faults() -> None:
    """SQLMesh does not say which model names a materialization that is not installed."""
    validate = _Model.validate_definition

    def placing(model: Any) -> None:
        try:
            validate(model)
        except ConfigError as error:
            raise ConfigError(str(error), model._path) from error

    _Model.validate_definition = placing


def _build(context: Any, execution_time: int, failed: dict[str, str]) -> str | None:
    """Plans again without the models that fail. Gives the reason for a failure that is no model's."""
    while rest := [model.name for name, model in context.models.items() if not _failed_upstream(context, name, failed)]:
        known = len(failed)
        try:
            selection = rest if failed else None
            plan = context.plan_builder("prod", execution_time=execution_time, select_models=selection, skip_tests=True, skip_linter=True)
            plan.apply()
            break
        except Exception as error:  # noqa: BLE001 The project's code may raise anything.
            if len(failed) == known:
                return _reason(error)
    return None


def _outcomes(context: Any, failed: dict[str, str], *, is_complete: bool) -> list[Json]:
    def outcome(name: str, snapshot: Any) -> Json:
        if cause := _failed_upstream(context, name, failed):
            return {"error": failed.get(name, f"It is downstream of {'.'.join(_parts(cause).values())}.")}
        is_built = not snapshot.is_symbolic and (is_complete or snapshot.intervals)
        return {"table": _parts(snapshot.table_name())} if is_built else {}

    return [
        {"name": _parts(name), "file": relative(snapshot.model._path), **outcome(name, snapshot)}
        for name, snapshot in context.snapshots.items()
        if snapshot.is_model and not snapshot.is_external
    ]


def _failed_upstream(context: Any, name: str, failed: dict[str, str]) -> str | None:
    return next((each for each in [name, *context.dag.upstream(name)] if each in failed), None)


def _parts(name: str) -> Json:
    table = exp.to_table(name)
    return {"catalog": table.catalog.lower(), "schema": table.db.lower(), "table": table.name.lower()}


def _reason(error: BaseException) -> str:
    if isinstance(error, NodeAuditsErrors):
        return " ".join(str(each).splitlines()[0] for each in error.errors)
    # That of Trino's driver is without the class and the query's id.
    lines = str(getattr(error, "message", None) or error).replace(f"{ROOT}/", "").strip().splitlines()
    text = " ".join(line.strip() for line in lines if line.strip())
    # That position is in a statement that the user never saw.
    return re.sub(r"^line \d+:\d+: ", "", text)[:600] or type(error).__name__
