"""What ldk can ask."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from . import project
from .authorize import authorize
from .config import export_config, import_config
from .faults import describe_fault
from .inputs import with_inputs
from .load import load
from .protocol import Channel, Json, Request
from .python_models import evaluate
from .rehearse import rehearse
from .render import render
from .signals import ready_intervals

CALLS: dict[str, Callable[[Json, Request], Json]] = {
    "authorize": authorize,
    "config": with_inputs(export_config),
    "load": with_inputs(load),
    "render": with_inputs(render),
    "evaluate": evaluate,
    "ready_intervals": ready_intervals,
    "rehearse": rehearse,
}

# These may take long or wait for ldk, which must be able to render meanwhile.
THREADED = {"evaluate", "ready_intervals"}


def serve(channel: Channel) -> NoReturn:
    logging.disable(logging.CRITICAL)
    project.enter()
    is_first = True
    while True:
        request = channel.calls.get()
        request.at(None)
        if is_first and request.name not in ("config", "load"):
            # It may set up sys.path or the environment for the project's other code.
            with suppress(Exception):
                import_config()
        is_first = False
        if request.name in THREADED:
            threading.Thread(target=_answer, args=(request,), daemon=True).start()
        else:
            _answer(request)


def _answer(request: Request) -> None:
    try:
        request.end(result=CALLS[request.name](request.args, request))
    except BaseException as error:  # noqa: BLE001 The user's code may raise anything, or call sys.exit.
        request.end(error=describe_fault(error))
