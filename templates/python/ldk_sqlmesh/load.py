"""Reads the project's files with SQLMesh's own readers. There is no Context, so no connection, state or cache."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle
from typing import Any

from sqlglot import Dialect, MappingSchema
from sqlmesh.core import dialect as d
from sqlmesh.core.audit import ModelAudit, load_multiple_audits
from sqlmesh.core.config import ModelDefaultsConfig
from sqlmesh.core.model import create_external_model, load_sql_based_models
from sqlmesh.core.model import model as python_model
from sqlmesh.core.signal import signal
from sqlmesh.utils import yaml
from sqlmesh.utils.metaprogramming import import_python_file

from .captured import Origin, origins_of
from .config import import_config
from .describe import describe_audit, describe_model
from .faults import describe_fault
from .inputs import Inputs, note_clock_readers, recording
from .lint import run_rules
from .macros import load_macros
from .project import ROOT, forget_modules
from .protocol import Json, Request
from .vulcan import parse_file, take_extras

_OTHER_DIALECT = re.compile(r"[(,]\s*dialect\s+['\"]?(?!trino\b)\w+", re.IGNORECASE)
_SIGNALS = re.compile(r"[(,]\s*signals\s*[(\[]", re.IGNORECASE)
_COMMENTS = re.compile(r"--.*|/\*[\s\S]*?\*/")
_EXTERNAL_KEYS = ("name", "columns", "description", "audits", "dialect")


@dataclass
class _Loaded:
    file: str
    model: Any
    # What only ldk reads in its header, as written.
    extras: dict[str, str] = field(default_factory=dict)
    audits: list[Any] = field(default_factory=list)
    seen: Inputs = field(default_factory=Inputs)
    origin: Origin | None = None


def load(args: Json, request: Request) -> Json:
    forget_modules()
    import_config()
    files = _Loader(args, request).load()
    note_clock_readers()
    return files


class _Loader:
    def __init__(self, args: Json, request: Request) -> None:
        self.args, self.request = args, request
        self.catalogs, self.variables = args["catalogs"], args["variables"]
        known = {key: value for key, value in args["defaults"].items() if key in ModelDefaultsConfig.all_fields()}
        self.defaults = {**args["defaults"], **ModelDefaultsConfig(**known).dict()}
        self.dialect: str = self.defaults["dialect"]
        # As SQLMesh's Context does.
        settings = Dialect.get_or_raise(self.dialect)
        type(settings).NORMALIZATION_STRATEGY = settings.normalization_strategy
        # By file. ldk reads the other files itself, and they are loaded here only for their columns.
        self.files: dict[str, Json] = {}
        self.audits: dict[str, Any] = {}

    def load(self) -> Json:
        files = self.args["files"]
        self.macros = load_macros(files["macros"], self.dialect, self._attempt_code)
        built_in = signal.get_registry()
        for file in files["signals"]:
            self._attempt_code(file, partial(import_python_file, ROOT / file, ROOT))
        self.signals = signal.get_registry()
        signal.set_registry(built_in)
        for file in files["audits"]:
            self._attempt(file, partial(self._load_audits, file))
        python_model.registry().clear()
        loaded: list[_Loaded] = []
        for file in files["externals"]:
            loaded += self._attempt(file, partial(self._load_externals, file)) or []
        for file in files["models"]:
            read = self._load_python if file.lower().endswith(".py") else self._load_sql
            loaded += self._attempt(file, partial(read, file)) or []
        self._add_columns(loaded)
        # How a global is kept depends on it.
        note_clock_readers()
        for each in loaded:
            if each.file in self.files:
                self._attempt(each.file, partial(self._describe, each), each.model.name)
        models = [each.model for each in loaded]
        for file in files["rules"]:
            rules = self._attempt_code(file, partial(run_rules, file, models, self.catalogs))
            self.files[file]["rules"] = rules or {}
        return self.files

    def _attempt(self, file: str, work: Callable[[], Any], model: str | None = None) -> Any:
        self.request.at(file)
        try:
            return work()
        except (Exception, SystemExit) as error:  # noqa: BLE001 One file's fault must not hide the others.
            if file in self.files:
                self.files[file]["faults"].append({**describe_fault(error), "model": model})
            return None

    def _attempt_code(self, file: str, work: Callable[[], Any]) -> Any:
        self._claim(file)
        return self._attempt(file, work)

    def _claim(self, file: str) -> None:
        self.files.setdefault(file, {"models": [], "audits": [], "faults": []})

    def _read(self, file: str) -> str:
        return (ROOT / file).read_text("utf-8-sig")

    def _parse(self, file: str, defaults: Json = "") -> list[Any]:
        if self.args["isForeign"]:
            self._claim(file)
        source = self._read(file)
        code = _COMMENTS.sub("", source)
        if _OTHER_DIALECT.search(code) or _SIGNALS.search(code) or self.macros.calls_python(f"{code} {defaults}"):
            self._claim(file)
        return parse_file(source, self.dialect) if code.strip() else []

    def _common(self, file: str) -> dict[str, Any]:
        return {
            "path": ROOT / file,
            "module_path": ROOT,
            "macros": self.macros.python,
            "jinja_macros": self.macros.jinja,
            "dialect": self.dialect,
            "default_catalog": self.catalogs["written"],
        }

    def _model_options(self, file: str) -> dict[str, Any]:
        return {
            **self._common(file),
            "get_variables": lambda _gateway: self.variables,
            "defaults": dict(self.defaults),
            "audit_definitions": self.audits,
            "signal_definitions": self.signals,
            "time_column_format": self.args["timeColumnFormat"],
            "infer_names": self.args["inferNames"],
        }

    def _load_audits(self, file: str) -> None:
        expressions = self._parse(file)
        for audit in (
            load_multiple_audits(expressions, variables=self.variables, **self._common(file)) if expressions else []
        ):
            if isinstance(audit, ModelAudit):
                self.audits[audit.name] = audit
            if file in self.files:
                self.files[file]["audits"].append(self._describe_audit(audit, file))

    def _load_externals(self, file: str) -> list[_Loaded]:
        if self.args["isForeign"]:
            self._claim(file)
        rows = yaml.load(self._read(file), raise_if_empty=False) or []
        return [
            _Loaded(
                file,
                create_external_model(
                    **{"dialect": self.dialect, **{key: row[key] for key in _EXTERNAL_KEYS if key in row}},
                    default_catalog=self.catalogs["written"],
                    audit_definitions=self.audits,
                ),
            )
            for gateway in ("", self.variables["gateway"])
            for row in rows
            if (row.get("gateway") or "").lower() == gateway
        ]

    def _load_sql(self, file: str) -> list[_Loaded]:
        expressions = self._parse(file, self.args["defaults"])
        if not expressions:
            return []
        extras = take_extras(expressions)
        header = expressions[0].expressions if isinstance(expressions[0], d.Model) else []
        kind = self.args["defaults"].get("kind")
        if kind and header and not any(each.name == "kind" for each in header):
            # SQLMesh documents this default, and then puts VIEW in its place.
            expressions[0].append("expressions", d.parse(f"MODEL (kind {kind})", self.dialect)[0].expressions[0])
        models = load_sql_based_models(expressions, **self._model_options(file))
        return [
            _Loaded(
                file,
                model,
                extras,
                [audit for name, audit in model.audit_definitions.items() if audit is not self.audits.get(name)],
            )
            for model in models
            if model.enabled
        ]

    def _load_python(self, file: str) -> list[_Loaded]:
        self._claim(file)
        registry = python_model.registry()
        before = set(registry)
        python_model._dialect = self.dialect
        import_python_file(ROOT / file, ROOT)
        options = self._model_options(file)
        return [
            _Loaded(file, model, origin=origin)
            for name in registry
            if name not in before
            for model, origin in zip(registry[name].models(**options), cycle(origins_of(registry[name])))
            if model.enabled
        ]

    def _add_columns(self, loaded: list[_Loaded]) -> None:
        """Tells each model the columns of its parents, from which SQLMesh expands stars and infers types."""
        waiting = {each.model.fqn: each for each in loaded}
        schema = MappingSchema(normalize=False)

        def add(model: Any) -> None:
            model.update_schema(schema)
            if model.columns_to_types:
                schema.add_table(model.fqn, model.columns_to_types, dialect=model.dialect)

        def visit(each: _Loaded) -> None:
            self.request.at(each.file)
            # A fault shows again when the model is described.
            with suppress(Exception):
                with recording() as each.seen:
                    parents = sorted(each.model.depends_on)
                for parent in parents:
                    if parent in waiting:
                        visit(waiting.pop(parent))
                add(each.model)

        while waiting:
            visit(waiting.pop(next(iter(waiting))))

    def _describe(self, each: _Loaded) -> None:
        described = describe_model(each.model, self._read(each.file), self.catalogs, each.seen, each.origin)
        described["header"].update(each.extras)
        described["audits"] = [self._describe_audit(audit, each.file) for audit in each.audits]
        self.files[each.file]["models"].append(described)

    def _describe_audit(self, audit: Any, file: str) -> Json:
        return describe_audit(audit, self._read(file), self.catalogs, self.macros, self.variables)
