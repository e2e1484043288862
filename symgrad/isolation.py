"""Calling functions in a process of their own, which is ended if one of them takes too long."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Lock, Timer
from typing import Any, TypeVar

from symgrad.errors import LimitError, SymgradError
from symgrad.headroom import headroom

Result = TypeVar("Result")


class Worker:
    """The process is started when first needed, and again after any call that ends it."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._process: subprocess.Popen[bytes] | None = None
        self._turn = Lock()

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """All must pickle. Whatever goes wrong is a SymgradError, and a time-out a LimitError."""
        with self._turn:
            failure, result = self._exchange((function, arguments))
        if failure is not None:
            raise SymgradError(failure)
        return result

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with suppress(BrokenPipeError), process:
                process.kill()

    def _exchange(self, job: Any) -> Any:
        if self._process and self._process.poll() is not None:
            self.stop()
        process = self._process = self._process or _start()
        assert process.stdin and process.stdout
        timer, deadline = Timer(self.seconds, process.kill), time.monotonic() + self.seconds
        timer.start()
        try:
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self.stop()
            if time.monotonic() < deadline:
                raise SymgradError("The process that worked on it ended early.") from None
            raise LimitError(f"It did not finish in {self.seconds:g} seconds.") from None
        finally:
            timer.cancel()


def _start() -> subprocess.Popen[bytes]:
    # -P keeps the current folder, which may hold students' .py files, off the import path.
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    paths = [str(Path(__file__).parent.parent), os.environ.get("PYTHONPATH")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)


@headroom
def serve() -> None:
    with suppress(EOFError, KeyboardInterrupt, BrokenPipeError):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            try:
                answer = pickle.dumps((None, function(*arguments)))
            except SymgradError as error:
                answer = pickle.dumps((str(error), None))
            except Exception as error:  # one call must never cost the others
                answer = pickle.dumps((f"symgrad failed on it ({type(error).__name__}).", None))
            sys.stdout.buffer.write(answer)
            sys.stdout.buffer.flush()
