"""Describes and runs a model that is a Python function. src/engine/python/evaluate.ts is the other end."""

from __future__ import annotations

import ast
from typing import Any

from sqlglot import exp
from sqlmesh.core.macros import RuntimeStage
from sqlmesh.core.model.definition import PythonModel
from sqlmesh.utils.date import to_datetime
from sqlmesh.utils.errors import SQLMeshError

from .code import freeze, reachable, require_unchanged, thaw
from .context import Context, trino_text
from .printing import showing_prints
from .protocol import Json, Request
from .template import Owner
from .words import words


def describe_code(text: str, owner: Owner) -> Json:
    """The Python that `text` may call."""
    frozen, texts = freeze(reachable(owner.python_env, text), owner.seen, owner.origin)
    mentioned = words(" ".join([text, *texts]))
    variables = [name for name in frozen["variables"] if name.startswith("$") or name in mentioned]
    return {**frozen, "variables": variables, "dialect": owner.dialect, "catalogs": owner.catalogs}


def describe_python(model: Any, owner: Owner) -> Json:
    body = ast.parse(model.python_env[model.entrypoint].payload).body[0]
    used = words(" ".join(map(ast.unparse, getattr(body, "body", []))))
    return {**describe_code(model.entrypoint, owner), "entrypoint": model.entrypoint, "usesWindow": bool(used & {"start", "end", "kwargs"})}


@showing_prints
def evaluate(args: Json, request: Request) -> Json:
    """Gives nothing if the model yields nothing."""
    import pandas as pd

    from .frames import ParquetFiles

    request.at(args["file"])
    python = args["python"]
    require_unchanged(python)
    dialect, catalogs = python["dialect"], python["catalogs"]
    model = PythonModel.model_construct(python_env=thaw(python["code"], args["variables"]), entrypoint=python["entrypoint"], dialect=dialect)
    files = ParquetFiles(args["folder"], args["columns"])
    queries, has_output = [], False
    for output in model.render(
        context=Context(request, dialect, catalogs),
        start=to_datetime(args["window"]["start"]),
        end=to_datetime(args["window"]["end"]),
        execution_time=to_datetime(args["executionTime"]),
        runtime_stage=RuntimeStage(args["stage"]),
    ):
        has_output = True
        if isinstance(output, pd.DataFrame):
            files.add(output)
        elif isinstance(output, (str, exp.Expression)):
            queries.append(trino_text(output, dialect, catalogs))
        else:
            raise SQLMeshError(f"The model gave a {type(output).__name__}, where a pandas DataFrame or a query is needed.")
        request.at(args["file"])
    files.flush()
    return {"files": files.paths, "queries": queries} if has_output else None
