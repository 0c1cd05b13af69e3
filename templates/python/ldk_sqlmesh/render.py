"""Renders what template.py described, for one moment."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace
from typing import Any, NoReturn

from sqlglot import exp
from sqlglot.helper import ensure_list
from sqlmesh.core import dialect as d
from sqlmesh.core import renderer as renderers
from sqlmesh.core.macros import MacroEvaluator, RuntimeStage
from sqlmesh.core.renderer import ExpressionRenderer, QueryRenderer
from sqlmesh.utils.jinja import JinjaMacroRegistry

from .code import require_unchanged, thaw
from .faults import Unsupported
from .inputs import note_native_readers
from .macros import load_macros
from .other_engines import is_upkeep, schema_creation
from .project import forget_modules
from .protocol import Json, Request
from .translate import to_trino, with_typed_text


class _Engine:
    """ldk renders where there may be no cluster, so a macro can have statements run, and cannot read a result."""

    dialect = DIALECT = "trino"

    def __init__(self, statements: list[Any] | None) -> None:
        self._statements = statements

    def execute(self, sql: Any, **_options: Any) -> None:
        if self._statements is None:
            raise Unsupported("macros that run statements from within a query")
        for each in ensure_list(sql):
            self._statements += d.parse(each, default_dialect="trino") if isinstance(each, str) else [each]

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Unsupported(f"macros that ask the database (engine_adapter.{name})")


def _snapshot(evaluator: Any, name: Any) -> Any:
    """ldk has no snapshots. A macro can still ask for the name, the columns and the parents of its own model."""
    own = evaluator.locals.get("ldk_model")
    if own is None:
        # In a rehearsal, SQLMesh has its own.
        return _real_snapshot(evaluator, name)
    if d.normalize_model_name(name, evaluator.default_catalog, evaluator.dialect) != own.get("model"):
        return None
    columns = {column: exp.DataType.build(kind, udt=True) for column, kind in own.get("columns", {}).items()}
    return SimpleNamespace(
        name=own["model"],
        node=SimpleNamespace(is_model=True, columns_to_types=columns or None),
        parents=[SimpleNamespace(name=parent) for parent in own.get("parents", [])],
    )


_real_snapshot, MacroEvaluator.get_snapshot = MacroEvaluator.get_snapshot, _snapshot


def render(args: Json, _request: Request) -> Json:
    context, dialect = args["context"], args["dialect"]
    expressions = d.parse(args["text"], default_dialect=dialect)
    if "macroFiles" in context:
        forget_modules()
        macros = load_macros(context["macroFiles"], dialect, lambda _file, load: load())
        python_env, jinja = macros.needed_by(expressions, dialect, args["variables"])
    else:
        if not args["isSample"]:
            require_unchanged(context)
        python_env = thaw(context["code"], args["variables"])
        note_native_readers(" ".join(each.payload for each in python_env.values()))
        jinja = JinjaMacroRegistry.parse_obj(context["jinja"] or {})
    definitions = [d.parse_one(text, dialect=dialect) for text in context.get("definitions", [])]
    statements: list[Any] = []
    for expression in expressions:
        is_query = context["role"] in ("query", "audit")
        renderer = (QueryRenderer if is_query else ExpressionRenderer)(
            expression,
            dialect,
            definitions,
            jinja_macro_registry=jinja,
            python_env=python_env,
            only_execution_time="window" not in args,
            schema=context.get("schema"),
            default_catalog=context["catalogs"]["written"],
            optimize_query=context.get("optimize"),
        )
        renderer._model_fqn = context.get("model")
        with nullcontext() if args["simplifies"] else _without_simplifying():
            rendered = renderer.render(engine_adapter=_Engine(None if is_query else statements), **_moment(args))
        statements += [rendered] if is_query else rendered or []
    # A project for Trino must fail here as it would in production.
    if (schema := context["catalogs"]["defaultSchema"]) and dialect != "trino":
        statements = [with_typed_text(each) for each in statements if each and not is_upkeep(each, dialect)]
        statements = [*schema_creation(statements, schema), *statements]
    return [to_trino(each, context["catalogs"], pretty=True) for each in statements if each]


@contextmanager
def _without_simplifying() -> Iterator[None]:
    simplify, renderers.simplify = renderers.simplify, lambda query, **_options: query
    try:
        yield
    finally:
        renderers.simplify = simplify


def _moment(args: Json) -> dict[str, Any]:
    window = args.get("window", {})
    given = {
        "start": _time(window.get("start")),
        "end": _time(window.get("end")),
        "execution_time": _time(args.get("executionTime")),
        "runtime_stage": RuntimeStage(args.get("stage", "evaluating")),
        "this_env": args.get("environment"),
        "this_model": "thisModel" in args and exp.to_table(args["thisModel"], dialect="trino") or None,
        "ldk_model": args["context"],
        "model_kind_name": args["context"].get("kind"),
    }
    if args.get("stage") in ("before_all", "after_all"):
        views, local = args.get("views", []), args["context"]["catalogs"]["local"]
        given["schemas"] = sorted({view["schema"] for view in views})
        given["views"] = [
            exp.table_(view["table"], view["schema"], None if view["catalog"] == local else view["catalog"]).sql()
            for view in views
        ]
    if args["context"]["role"] == "audit":
        given.update({name: d.parse_one(text, dialect="trino") for name, text in args["bindings"].items()})
    return {name: value for name, value in given.items() if value is not None}


def _time(ms: int | None) -> datetime | None:
    return None if ms is None else datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(milliseconds=ms)
