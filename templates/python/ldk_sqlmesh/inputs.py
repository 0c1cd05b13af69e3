"""Notes the files and the environment variables that a call reads, so that ldk knows how long its result holds."""

from __future__ import annotations

import ast
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any

from .project import is_inside, is_users, relative, user_modules
from .protocol import Json, Request

_LISTINGS = ("os.listdir", "os.scandir")
_BEYOND_FILES = ("socket.connect", "subprocess.Popen", "os.system", "sqlite3.connect")
_CLOCK = re.compile(r"\b((utc)?now|today|yesterday|time\.time)(_\w+)?$")
_SECRETS_FILE = re.compile(r"[/\\]\.(env[\w.]*$|secrets[/\\])")
NATIVE_READERS = re.compile(r"\b(import|from)\s+(duckdb|ibis|keyring|polars|psycopg2?|pyarrow|pyodbc)\b")
_ENVIRON_HELPERS = ("get", "getenv", "__contains__")


@dataclass
class Inputs:
    files: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)
    # Those that the user's own lines asked for, in order.
    named_variables: list[str] = field(default_factory=list)
    # The user's files that were running when any was read, or a file of secrets.
    variable_readers: set[str] = field(default_factory=set)
    # Those that were running when any data file was read, or a server or another program was asked.
    data_readers: set[str] = field(default_factory=set)
    data_files: set[str] = field(default_factory=set)
    # The macros, signals and models that the user's modules have declared.
    registered: list[Any] = field(default_factory=list)
    # By module, what `with_imports` gave for it.
    sources: dict[str, dict[str, str]] = field(default_factory=dict)
    # Whether it asked a server, another program or the clock, whose answer may differ next time.
    volatile: bool = False


_recordings: list[Inputs] = []


@contextmanager
def recording() -> Iterator[Inputs]:
    _recordings.append(Inputs())
    try:
        yield _recordings[-1]
    finally:
        _recordings.pop()


def whole_call() -> Inputs:
    return _recordings[0]


def with_inputs(handler: Callable[[Json, Request], Json]) -> Callable[[Json, Request], Json]:
    def call(args: Json, request: Request) -> Json:
        with recording() as seen:
            value = handler(args, request)
        inputs = {
            "files": sorted(map(relative, seen.files)),
            "folders": sorted(map(relative, seen.folders)),
            "variables": sorted(seen.variables),
        }
        return {"value": value, "inputs": inputs, "volatile": seen.volatile}

    return call


def _is_recording() -> bool:
    return bool(_recordings) and threading.current_thread() is threading.main_thread()


def _runs_users_code(frame: FrameType) -> bool:
    """SQLMesh runs macros from their text."""
    return frame.f_code.co_filename == "<string>" or is_users(frame.f_code.co_filename)


def _users_frames(frame: FrameType | None) -> list[FrameType]:
    """None if it is the import of a package that is at work."""
    found: list[FrameType] = []
    while frame:
        if _runs_users_code(frame):
            found.append(frame)
        elif not found and frame.f_code.co_filename.startswith("<frozen importlib"):
            break
        frame = frame.f_back
    return found


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if (event != "open" and event not in _LISTINGS and event not in _BEYOND_FILES) or not _is_recording():
        return
    frames = _users_frames(sys._getframe(1))
    by_user, running = bool(frames), {frame.f_code.co_filename for frame in frames}
    if event in _BEYOND_FILES:
        whole_call().volatile |= by_user
        whole_call().data_readers.update(running)
        return
    if isinstance(args[0], int) or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)):
        return
    path = os.path.abspath(os.fsdecode(args[0] or "."))
    if path.endswith(".pyc"):
        # Python reads this in place of the source, if the project has been run before.
        folder, name = os.path.split(path)
        path = os.path.join(os.path.dirname(folder), name.split(".")[0] + ".py")
    if not is_users(path) or not (by_user or is_inside(path) or path.endswith(".py")):
        return
    for inputs in _recordings:
        (inputs.files if event == "open" else inputs.folders).add(path)
        if by_user and event == "open" and not path.endswith(".py"):
            inputs.data_files.add(path)
            inputs.data_readers.update(running)
        if _SECRETS_FILE.search(path):
            inputs.variable_readers.update(running)


_get_variable = type(os.environ).__getitem__


def _note_variable(environ: Any, name: str) -> Any:
    caller: FrameType | None = sys._getframe(1)
    frames = _users_frames(caller) if _is_recording() and isinstance(name, str) else []
    while caller and caller.f_code.co_name in _ENVIRON_HELPERS and not _runs_users_code(caller):
        caller = caller.f_back
    for inputs in _recordings if frames else []:
        inputs.variables.add(name)
        inputs.variable_readers.update(frame.f_code.co_filename for frame in frames)
        if caller is frames[0]:
            inputs.named_variables.append(name)
    return _get_variable(environ, name)


def _noting_path(test: Callable[..., bool]) -> Callable[..., bool]:
    """Python reports no event for a test of whether a file exists."""

    def noted(path: Any, **options: Any) -> bool:
        if _is_recording() and _runs_users_code(sys._getframe(1)):
            _audit("open", (path, "r", os.O_RDONLY))
        return test(path, **options)

    return noted


def note_registered(function: Any) -> None:
    if _is_recording():
        whole_call().registered.append(function)


def note_native_readers(code: str) -> None:
    """Nothing shows what these packages read."""
    if NATIVE_READERS.search(code):
        whole_call().volatile = True


def note_clock_readers() -> None:
    """Python reports no reading of the clock, so this looks at what the user's modules run when they are imported."""
    files = [Path(module.__file__ or "") for _, module in user_modules()]
    nodes = [node for file in files if file.suffix == ".py" for node in ast.parse(file.read_bytes()).body]
    defined = [node for node in nodes if isinstance(node, (ast.FunctionDef, ast.ClassDef))]
    running: list[ast.AST] = [node for node in nodes if node not in defined]
    running += [decorator for node in defined for decorator in node.decorator_list]
    while running:
        called = {ast.unparse(node.func) for node in ast.walk(running.pop()) if isinstance(node, ast.Call)}
        whole_call().volatile |= any(map(_CLOCK.search, called))
        names = {each.rpartition(".")[2] for each in called}
        running += [node for node in defined if node.name in names]
        defined = [node for node in defined if node.name not in names]


sys.addaudithook(_audit)
for _owner, _name in ((os.path, "exists"), (os.path, "isfile"), (Path, "exists"), (Path, "is_file")):
    setattr(_owner, _name, _noting_path(getattr(_owner, _name)))
type(os.environ).__getitem__ = _note_variable  # type: ignore[method-assign]
