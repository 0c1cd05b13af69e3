"""An exception, told at the user's file and line."""

from __future__ import annotations

import ast
import linecache
import re
import traceback
from collections.abc import Iterator
from typing import Any

from sqlglot.errors import ParseError, SqlglotError, UnsupportedError
from sqlmesh.utils.errors import SQLMeshError

from .project import ROOT, is_users, relative
from .protocol import Json, Refusal
from .translate import ReadsFile

_COLOURS = re.compile(r"\x1b\[\d+m")

Frame = tuple[str, int, str]


class Unsupported(Exception):
    """Its text names a feature that ldk's engine lacks."""


class ModuleEdited(Exception):
    """Planned code imports a module that is no longer as it was."""


_OWN_ERRORS = (SQLMeshError, SqlglotError, Unsupported, ModuleEdited, Refusal)


def describe_fault(error: BaseException) -> Json:
    chain = _causes(error)
    cause = chain[-1]
    frames = [frame for each in chain for frame in _users_frames(each)]
    if isinstance(cause, SyntaxError) and is_users(cause.filename or ""):
        frames.append((relative(cause.filename or ""), cause.lineno or 1, "<module>"))
    message, *details = _COLOURS.sub("", _message(cause)).replace(f"{ROOT}/", "").strip().splitlines() or [""]
    for file, line, function in dict.fromkeys(frames):
        details += [f"{file}:{line}, in {function}", f"  {linecache.getline(str(ROOT / file), line).strip()}"]
    fault = {"kind": _kind(cause, frames), "message": message, "details": [text for text in details if text]}
    if frames:
        return {**fault, "file": frames[-1][0], "line": frames[-1][1]}
    return {**fault, "line": cause.errors[0].get("line")} if isinstance(cause, ParseError) and cause.errors else fault


def _kind(cause: BaseException, frames: list[Frame]) -> str:
    if isinstance(cause, Unsupported):
        return "unsupported"
    if isinstance(cause, ModuleEdited):
        return "moduleEdited"
    if isinstance(cause, UnsupportedError):
        return "readsFile" if isinstance(cause, ReadsFile) else "untranslatable"
    if isinstance(cause, ModuleNotFoundError):
        return "import"
    return "python" if frames else "sqlmesh"


def _message(cause: BaseException) -> str:
    if isinstance(cause, ParseError) and cause.errors:
        first = cause.errors[0]
        return f"{first['description'].split(' but got <Token')[0]}, at {first['highlight']}"
    if isinstance(cause, _OWN_ERRORS):
        return str(cause)
    return f"{type(cause).__name__}: {cause.msg if isinstance(cause, SyntaxError) else cause}"


def _causes(error: BaseException) -> list[BaseException]:
    """SQLMesh wraps errors in its own. The chain ends at the innermost that is the user's, or is about SQL."""
    inner = error.__cause__ or error.__context__
    chain = _causes(inner) if inner and isinstance(error, SQLMeshError) else []
    says_more = chain and (isinstance(chain[-1], _OWN_ERRORS) or any(any(_users_frames(each)) for each in chain))
    return [error, *chain] if says_more else [error]


def _users_frames(error: BaseException) -> Iterator[Frame]:
    python_env: dict[str, Any] = {}
    running = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        file, function = frame.f_code.co_filename, frame.f_code.co_name
        if is_users(file):
            yield relative(file), line, function
        elif file != "<string>":
            # SQLMesh runs a function from its text, which the caller holds.
            held = frame.f_locals.get("python_env") or getattr(frame.f_locals.get("self"), "__dict__", {}).get(
                "python_env"
            )
            python_env = held or python_env
        else:
            owner = getattr(frame.f_code, "co_qualname", function).split(".")[0]
            running = next((each for each in python_env.values() if each.name == owner and each.path), running)
            if running:
                yield running.path, _line_in_file(running, line), function


def _line_in_file(executable: Any, line: int) -> int:
    """SQLMesh drops comments and docstrings and changes the layout, but keeps the statements."""
    try:
        tree = ast.parse((ROOT / executable.path).read_bytes())
    except (OSError, SyntaxError):
        return 1
    written = [
        node for node in ast.walk(tree) if isinstance(node, ast.stmt) and getattr(node, "name", None) == executable.name
    ]
    if not written:
        return 1
    kept, original = _statement_lines(ast.parse(executable.payload)), _statement_lines(written[-1])
    index = sum(start <= line for start in kept) - 1
    return original[index] if len(kept) == len(original) and index >= 0 else written[-1].lineno


def _statement_lines(tree: ast.AST) -> list[int]:
    return sorted(
        node.lineno
        for node in ast.walk(tree)
        if isinstance(node, ast.stmt) and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    )
