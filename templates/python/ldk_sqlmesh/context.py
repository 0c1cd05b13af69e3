"""The `context` of a Python model or a signal. It has no connection: ldk answers each query."""

from __future__ import annotations

import copy
import threading
from typing import Any, NoReturn

from sqlglot import exp
from sqlmesh.core import dialect as d
from sqlmesh.core.context import ExecutionContext
from sqlmesh.utils.errors import SQLMeshError

from .faults import Unsupported
from .protocol import Json, Request
from .results import Result
from .translate import Catalogs, table_key, to_trino


class QueryFailed(Exception):
    """Trino or ldk refused a query."""


def trino_text(query: Any, dialect: str, catalogs: Catalogs) -> str:
    """Text that is Trino's already stays as it was written."""
    if isinstance(query, str) and dialect == "trino":
        return query
    return to_trino(d.parse_one(query, dialect=dialect) if isinstance(query, str) else query, catalogs)


class ReadingAdapter:
    """The part of SQLMesh's EngineAdapter that reads. Each method takes the project's dialect."""

    # The built-in signal `freshness` asks.
    SUPPORTS_METADATA_TABLE_LAST_MODIFIED_TS = False

    def __init__(self, request: Request, dialect: str, catalogs: Catalogs) -> None:
        self._request, self._catalogs = request, catalogs
        self._fetching = threading.Lock()
        self.dialect = self.DIALECT = dialect
        self.default_catalog = catalogs["written"]

    def fetchdf(self, query: Any, quote_identifiers: bool = False) -> Any:
        return self._fetch(query).frame(has_dates=self.dialect != "duckdb")

    def fetchall(self, query: Any, ignore_unsupported_errors: bool = False, quote_identifiers: bool = False) -> list[tuple[Any, ...]]:
        return self._fetch(query).rows()

    def fetchone(self, query: Any, ignore_unsupported_errors: bool = False, quote_identifiers: bool = False) -> tuple[Any, ...] | None:
        return next(iter(self._fetch(query).rows()), None)

    def execute(self, query: Any, *_args: Any, **_options: Any) -> None:
        """So that ldk's refusal of a write says what to do."""
        self._fetch(query)

    def columns(self, table_name: Any, include_pseudo_columns: bool = False) -> dict[str, Any]:
        result = self._fetch(exp.select("*").from_(exp.to_table(table_name, dialect=self.dialect)).limit(0))
        return dict(zip(result.names, result.types))

    def table_exists(self, table_name: Any) -> bool:
        try:
            self.columns(table_name)
        except QueryFailed as error:
            if "does not exist" in str(error) or "not found" in str(error):
                return False
            raise
        return True

    def get_current_catalog(self) -> str:
        return self.default_catalog

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Unsupported(f"engine_adapter.{name}, since Python only reads, with fetchdf, fetchall or fetchone")

    def _fetch(self, query: Any) -> Result:
        with self._fetching:
            page = self._ask({"query": trino_text(query, self.dialect, self._catalogs)})
            result = Result(page["columns"])
            while page["rows"]:
                result.add(page["rows"])
                page = self._ask({})
            return result

    def _ask(self, question: Json) -> Json:
        page = self._request.ask(question)
        if "fault" in page:
            raise QueryFailed(page["fault"])
        return page


class Context(ExecutionContext):  # type: ignore[misc]
    def __init__(self, request: Request, dialect: str, catalogs: Catalogs) -> None:
        super().__init__(ReadingAdapter(request, dialect, catalogs), {}, default_dialect=dialect, default_catalog=catalogs["written"])
        self._catalogs = catalogs

    def resolve_table(self, model_name: str) -> str:
        """The model's own name, in place of which ldk reads the environment's table."""
        table = exp.to_table(table_key(model_name, self.default_dialect, self._catalogs), dialect="trino")
        if not table.db:
            raise SQLMeshError(f"{model_name} is no model's name, since it has no schema.")
        return str(table.sql(self.default_dialect, identify=True))

    table = resolve_table

    def with_variables(self, variables: dict[str, Any], blueprint_variables: dict[str, Any] | None = None) -> Context:
        other = copy.copy(self)
        other._variables, other._blueprint_variables = variables, blueprint_variables or {}
        return other
