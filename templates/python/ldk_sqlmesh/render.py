"""Renders what template.py described, for one moment."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from typing import Any, NoReturn

from sqlglot import exp
from sqlmesh.core import dialect as d
from sqlmesh.core.macros import RuntimeStage
from sqlmesh.core.renderer import ExpressionRenderer, QueryRenderer
from sqlmesh.utils.jinja import JinjaMacroRegistry

from .code import thaw
from .faults import Unsupported
from .macros import load_macros
from .project import forget_modules
from .protocol import Json, Request
from .translate import to_trino


class _NoEngine:
    dialect = DIALECT = "trino"

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Unsupported(f"macros that run SQL themselves (engine_adapter.{name})")


def render(args: Json, _request: Request) -> Json:
    context, dialect = args["context"], args["dialect"]
    expressions = d.parse(args["text"], default_dialect=dialect)
    if "macroFiles" in context:
        forget_modules()
        macros = load_macros(context["macroFiles"], dialect, lambda _file, load: load())
        python_env, jinja = macros.needed_by(expressions, dialect, args["variables"])
    else:
        python_env = thaw(context["code"], args["variables"])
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
        rendered = renderer.render(**_moment(args))
        statements += [rendered] if is_query else rendered or []
    return [to_trino(each, context["catalogs"], pretty=True) for each in statements if each]


def _moment(args: Json) -> dict[str, Any]:
    window = args.get("window", {})
    given = {
        "start": _time(window.get("start")),
        "end": _time(window.get("end")),
        "execution_time": _time(args.get("executionTime")),
        "runtime_stage": RuntimeStage(args.get("stage", "evaluating")),
        "this_env": args.get("environment"),
        "this_model": "thisModel" in args and exp.to_table(args["thisModel"], dialect="trino") or None,
        "model_kind_name": args["context"].get("kind"),
        "engine_adapter": _NoEngine(),
    }
    if args["context"]["role"] == "audit":
        given.update({name: d.parse_one(text, dialect="trino") for name, text in args["bindings"].items()})
    return {name: value for name, value in given.items() if value is not None}


def _time(ms: int | None) -> datetime | None:
    return None if ms is None else datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=ms)
