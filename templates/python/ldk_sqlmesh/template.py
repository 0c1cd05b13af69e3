"""One query or statement, with all that rendering it needs. src/core/sql/fragment.ts has its type."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from sqlglot import Dialect, TokenType

from .captured import Origin
from .code import BLUEPRINT_VARIABLES, PythonEnv, digest, freeze, reachable
from .inputs import Inputs
from .protocol import Json
from .translate import Catalogs
from .words import words

_SUFFIX = r"_(dt|dtntz|date|ds|ts|tstz|epoch|millis|hour)\b"
_MOMENT = {
    "window": rf"(?<![a-z0-9])(start|end){_SUFFIX}",
    "executionTime": rf"(?<![a-z0-9])(execution|latest){_SUFFIX}",
    "stage": "runtime_stage",
    "environment": "this_env",
}
_STAR = re.compile(
    r"(select|distinct|[,.])\s*\*|\bcolumns\s*\(|@star\b|columns_to_types|\bnatural\b|\bby\s+name\b|\bpivot\b",
    re.IGNORECASE,
)


@dataclass
class Owner:
    """The model or the audit that some SQL belongs to."""

    source: str
    dialect: str
    catalogs: Catalogs
    definitions: list[Any]
    python_env: PythonEnv
    jinja: Any
    seen: Inputs | None = None
    # For render.py.
    options: dict[str, Json] = field(default_factory=dict)
    origin: Origin | None = None


def template(text: str, role: str, owner: Owner) -> Json:
    definitions = [each.meta.get("sql") or each.sql(owner.dialect) for each in owner.definitions]
    macros = (
        [each.definition for _, each in sorted(owner.jinja.root_macros.items())] if "jinja_" in text.lower() else []
    )
    sql = "\n".join([text, *definitions, *macros])
    python_env = reachable(owner.python_env, sql)
    has_code = any(not each.is_value for each in python_env.values())
    frozen, payloads = freeze(python_env, owner.seen if has_code else None, owner.origin)
    whole = "\n".join([sql, *payloads])
    # Such code may put a variable's name together.
    reads_any_time = re.search(r"\.locals\b(?!(\[|\.get\()\s*['\"]\w+['\"])", "\n".join(payloads))
    mentioned = words(whole)
    identity = [
        owner.dialect,
        [_without_layout(each, owner.dialect, keep_case=has_code) for each in (text, *definitions)],
        macros,
        frozen["digest"] if has_code or any(name in python_env for name in BLUEPRINT_VARIABLES) else None,
        # SQLMesh writes out the columns that a star stands for, so a new one upstream is an edit.
        _column_names(owner.options.get("schema", {})) if _STAR.search(whole) else None,
    ]
    reads_files = bool(owner.seen and owner.seen.data_files) or any("read" in each for each in frozen["code"].values())
    start = max(owner.source.find(text), 0)
    return {
        "text": text,
        "line": owner.source.count("\n", 0, start) + 1,
        "foreign": {
            "dialect": owner.dialect,
            "digest": digest(identity),
            "variables": [
                name for name in frozen["variables"] if name.startswith("$") or any(name in word for word in mentioned)
            ],
            "reads": [
                part
                for part, pattern in _MOMENT.items()
                if re.search(pattern, whole, re.IGNORECASE) or (reads_any_time and part in ("window", "executionTime"))
            ],
            "hasCode": has_code,
            "context": {
                **owner.options,
                "role": role,
                "readsFiles": has_code and reads_files,
                "catalogs": owner.catalogs,
                "definitions": definitions,
                "code": frozen["code"],
                "modules": frozen["modules"],
                "jinja": owner.jinja.dict(mode="json") if macros else None,
            },
        },
    }


def _without_layout(text: str, dialect: str, *, keep_case: bool) -> list[str]:
    if text.lstrip().upper().startswith("JINJA_"):
        return [text]
    pieces = []
    for token in Dialect.get_or_raise(dialect).tokenize(text):
        written = text[token.start : token.end + 1]
        if token.token_type == TokenType.IDENTIFIER or token.token_type.name.endswith("STRING"):
            pieces.append(token.text + written[-1:])
        else:
            # By the character class, since versions of SQLMesh differ in what makes one token.
            pieces += re.findall(r"\w+|\S", written if keep_case else written.lower())
    return pieces


def _column_names(schema: Json) -> Json:
    """By table, without its catalog, which goes with the gateway."""
    return sorted(
        [name, table, list(columns)]
        for schemas in schema.values()
        for name, tables in schemas.items()
        for table, columns in tables.items()
    )
