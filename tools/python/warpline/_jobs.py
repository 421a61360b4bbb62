"""Runs one of the program's commands in this process."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager

from . import _core
from ._files import PROGRAMS
from ._messages import Error

_SECONDS_TO_STOP = 1
_running: set[_core.Job] = set()
_starting = threading.Lock()


def new_job() -> _core.Job:
    return _core.Job(os.fsencode(PROGRAMS))


def answer_of(job: _core.Job, command: str, words: Iterable[str]) -> _core.Answer:
    """The job has its own thread, so that this one can take Ctrl-C at any moment."""
    encoded = [os.fsencode(word) for word in words]
    outcome: Future[_core.Answer] = Future()

    def work() -> None:
        with _starting:
            _running.add(job)
        try:
            try:
                answer = job.answer(command, encoded)
            finally:
                _running.discard(job)
            outcome.set_result(answer)
        except BaseException as error:  # noqa: BLE001 (the caller raises it)
            outcome.set_exception(error)

    try:
        threading.Thread(target=work, name="warpline").start()
        return outcome.result()
    except Error as error:
        raise error.with_traceback(None) from None
    except BaseException:
        job.stop()
        wait([outcome], _SECONDS_TO_STOP)
        raise


@contextmanager
def no_job_running() -> Iterator[None]:
    with _starting:
        if _running:
            raise Error("a simulation is running; add the policy once it has ended")
        yield
