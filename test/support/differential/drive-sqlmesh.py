"""Runs one SQLMesh command for each line of JSON on standard input, and answers with a line of JSON.

One process saves seconds of imports at every step, and only the Python API can set the clock of a run.
"""

import contextlib
import io
import json
import shutil
import sys
import traceback

from sqlmesh import Context
from sqlmesh.core.console import configure_console


def perform(command, **options):
    shutil.rmtree(".cache", ignore_errors=True)
    configure_console()
    context = Context(paths=".")
    try:
        if command == "plan":
            context.plan(auto_apply=True, no_prompts=True, **options)
        elif context.run(skip_janitor=True, **options).is_failure:
            raise RuntimeError("The run failed.")
    finally:
        context.close()


for line in sys.stdin:
    output = io.StringIO()
    failure = None
    try:
        with contextlib.redirect_stdout(output):
            perform(**json.loads(line))
    except Exception:  # noqa: BLE001 (every failure is an answer)
        failure = output.getvalue() + traceback.format_exc()
    print(json.dumps(failure), flush=True)
