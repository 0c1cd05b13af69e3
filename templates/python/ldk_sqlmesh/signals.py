"""Describes and asks a model's signals. src/engine/python/signals.ts is the other end."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from sqlmesh.core import dialect as d
from sqlmesh.core.macros import MacroEvaluator
from sqlmesh.core.snapshot.definition import check_ready_intervals
from sqlmesh.utils.metaprogramming import prepare_env

from .code import BLUEPRINT_VARIABLES, require_unchanged, thaw, values_in
from .context import Context
from .printing import showing_prints
from .protocol import Json, Request
from .python_models import describe_code
from .template import Owner


def describe_signals(model: Any, owner: Owner) -> Json:
    # One with no name is for Airflow.
    calls = [{"name": name, "arguments": {key: value.sql(owner.dialect) for key, value in arguments.items()}} for name, arguments in model.signals if name]
    text = " ".join(" ".join([call["name"], *call["arguments"].values()]) for call in calls)
    return {**describe_code(text, owner), "calls": calls} if calls else None


@showing_prints
def ready_intervals(args: Json, request: Request) -> Json:
    """Those that every signal lets through."""
    request.at(args["file"])
    signals = args["signals"]
    require_unchanged(signals)
    dialect, python_env = signals["dialect"], thaw(signals["code"], args["variables"])
    functions = {name.lower(): each for name, each in prepare_env(python_env).items()}
    evaluator = MacroEvaluator(dialect, python_env=python_env)
    context = Context(request, dialect, signals["catalogs"]).with_variables(args["variables"], values_in(python_env, BLUEPRINT_VARIABLES))
    intervals = [(each["start"], each["end"]) for each in args["intervals"]]
    for call in signals["calls"]:
        arguments = {key: evaluator.transform(d.parse_one(text, dialect=dialect)) for key, text in call["arguments"].items()}
        intervals = check_ready_intervals(
            functions[call["name"].lower()], intervals, context, python_env, dialect, snapshot=SimpleNamespace(name=args["model"]), kwargs=arguments
        )
    return [{"start": start, "end": end} for start, end in intervals]
