"""Marking submissions in a process of their own, which can be stopped if one takes too long."""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from threading import Timer
from typing import NamedTuple

import symgrad
from symgrad import proofread
from symgrad.errors import SymgradError
from symgrad.oracle import compare
from symgrad.proofread.sources import Passage, read_file
from symgrad.results.gradebook import Mark
from symgrad.results.report import Report


class Job(NamedTuple):
    path: Path
    name: str
    let: tuple[str, ...]
    problem: list[Passage] | None


def mark(job: Job) -> Mark:
    found = proofread.check_document(read_file(job.path), job.let, job.problem)
    same = None
    if found.cost is not None and found.stated_cost is not None:
        same = {"equal": True, "different": False}.get(
            compare(found.cost, found.stated_cost).outcome
        )
    jumped = found.answer is not None and len(found.findings) == 1
    result = Mark(job.name, Report(found), same_function=same, jumped=jumped)
    result.html()  # a page that cannot be printed must fail here, where it costs only this file
    return result


class Worker:
    """Started when first needed, and again after any submission that ends it."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.process: subprocess.Popen[bytes] | None = None

    def mark(self, job: Job) -> Mark:
        process = self.process = self.process or _start()
        assert process.stdin and process.stdout
        timer = Timer(self.seconds, process.kill)
        timer.start()
        try:
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.stop()
            return Mark(job.name, None, f"checking it did not finish in {self.seconds:g} seconds")
        finally:
            timer.cancel()

    def stop(self) -> None:
        if self.process is not None:
            with suppress(BrokenPipeError), self.process:
                self.process.kill()
            self.process = None


def _start() -> subprocess.Popen[bytes]:
    # -P keeps the current folder, which may hold students' .py files, off the import path.
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    paths = [str(Path(symgrad.__file__).parent.parent), os.environ.get("PYTHONPATH")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)


def serve() -> None:
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            job = pickle.load(sys.stdin.buffer)
            try:
                answer = pickle.dumps(mark(job))
            except Exception as error:  # one submission must never cost the others
                own = isinstance(error, SymgradError)
                reason = str(error) if own else f"symgrad failed on it ({type(error).__name__})"
                answer = pickle.dumps(Mark(job.name, None, reason))
            sys.stdout.buffer.write(answer)
            sys.stdout.buffer.flush()
