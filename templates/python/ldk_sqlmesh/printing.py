"""Shows in ldk what a Python model or a signal prints."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import Any

from .protocol import Json, Request

Handler = Callable[[Json, Request], Json]


class _Call(threading.local):
    request: Request | None = None
    unfinished = ""


class _Output:
    """Several models run at once, each in its own thread."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if not _call.request:
            return int(self._stream.write(text))
        lines, newline, _call.unfinished = (_call.unfinished + text).rpartition("\n")
        if newline:
            _call.request.ask({"printed": lines})
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


_call = _Call()


def showing_prints(handler: Handler) -> Handler:
    def call(args: Json, request: Request) -> Json:
        if not isinstance(sys.stdout, _Output):
            sys.stdout = _Output(sys.stdout)
        _call.request = request
        try:
            return handler(args, request)
        finally:
            if _call.unfinished:
                print()
            _call.request = None

    return call
