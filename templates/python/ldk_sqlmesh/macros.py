"""The project's macros, in Python and in Jinja."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlmesh.core import constants as c
from sqlmesh.core.macros import macro
from sqlmesh.core.model.common import make_python_env
from sqlmesh.utils.jinja import (
    JinjaMacroRegistry,
    MacroExtractor,
    extract_macro_references_and_variables,
)
from sqlmesh.utils.metaprogramming import import_python_file

from .code import PythonEnv
from .inputs import note_native_readers
from .project import ROOT
from .protocol import Json
from .words import words

Attempt = Callable[[str, Callable[[], Any]], Any]


@dataclass
class Macros:
    python: Any
    jinja: Any

    def calls_python(self, text: str) -> bool:
        own = {name.lower() for name, each in self.python.items() if not hasattr(each, c.SQLMESH_BUILTIN)}
        mentioned = {name for name in own if f"@{name}" in text.lower()} & words(text)
        if "jinja_" in text.lower():
            used = self.jinja.trim(extract_macro_references_and_variables(text)[0])
            mentioned |= own & words(" ".join([text, *(each.definition for each in used.root_macros.values())]))
        return bool(mentioned)

    def needed_by(self, expressions: list[Any], dialect: str, variables: dict[str, Json]) -> tuple[PythonEnv, Any]:
        """For SQL that belongs to no model."""
        references, names = extract_macro_references_and_variables(*(each.sql(dialect) for each in expressions))
        jinja = self.jinja.trim(references)
        for each in jinja.root_macros.values():
            names |= extract_macro_references_and_variables(each.definition)[1]
        python_env = make_python_env(
            expressions, references, ROOT, self.python, variables=variables, referenced_variables=names, dialect=dialect
        )
        return python_env, jinja


def load_macros(files: list[str], dialect: str, attempt: Attempt) -> Macros:
    built_in = macro.get_registry()
    jinja = JinjaMacroRegistry()

    def load_file(file: str) -> None:
        if file.lower().endswith(".py"):
            import_python_file(ROOT / file, ROOT)
            note_native_readers((ROOT / file).read_text("utf-8-sig"))
        else:
            jinja.add_macros(MacroExtractor().extract((ROOT / file).read_text("utf-8-sig"), dialect=dialect))

    try:
        for file in files:
            attempt(file, partial(load_file, file))
        return Macros(macro.get_registry(), jinja)
    finally:
        macro.set_registry(built_in)
