"""Lines of JSON to and from ldk. src/project/python/child.ts is the other end."""

from __future__ import annotations

import ctypes
import json
import os
import signal
import sys
import threading
from queue import SimpleQueue
from typing import Any, NoReturn

Json = Any

_PR_SET_PDEATHSIG = 1


class Refusal(Exception):
    """ldk could not answer a question."""


class Channel:
    """Takes standard input and output for itself, so that the user's code can reach neither."""

    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), encoding="utf-8")
        self._output = os.fdopen(os.dup(1), "w", encoding="utf-8")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._writing = threading.Lock()
        self.calls: SimpleQueue[Request] = SimpleQueue()
        self.open: dict[int, Request] = {}
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if sys.platform == "linux":
            # The reader cannot see the end of its input while native code holds the interpreter's lock.
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        threading.Thread(target=self._read, daemon=True).start()

    def send(self, message: Json) -> None:
        line = json.dumps(message, default=str, allow_nan=False)
        with self._writing:
            self._output.write(line + "\n")
            self._output.flush()

    def _read(self) -> NoReturn:
        try:
            for line in self._input:
                message = json.loads(line)
                if "call" in message:
                    self.open[message["id"]] = Request(self, message)
                    self.calls.put(self.open[message["id"]])
                elif message["id"] in self.open:
                    self.open[message["id"]].answers.put(message)
        finally:
            os._exit(0)


class Request:
    def __init__(self, channel: Channel, message: Json) -> None:
        self._channel = channel
        self._id: int = message["id"]
        self._asking = threading.Lock()
        self.name: str = message["call"]
        self.args: Json = message["args"]
        self.answers: SimpleQueue[Json] = SimpleQueue()

    def ask(self, question: Json) -> Json:
        """Waits for ldk's answer."""
        with self._asking:
            self._channel.send({"id": self._id, "ask": question})
            reply = self.answers.get()
        if "refusal" in reply:
            raise Refusal(reply["refusal"])
        return reply.get("answer")

    def at(self, file: str | None) -> None:
        """Shows that the work goes on, and where to look if it stops."""
        self._channel.send({"id": self._id, "at": file})

    def end(self, **outcome: Json) -> None:
        self._channel.send({"id": self._id, **outcome})
        del self._channel.open[self._id]
