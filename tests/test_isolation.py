import math
import os
import time

import pytest

from symgrad.errors import LimitError, SymgradError
from symgrad.isolation import Worker


@pytest.fixture
def worker():
    worker = Worker(60)
    yield worker
    worker.stop()


def test_one_process_serves_many_calls_and_outlives_a_failure(worker):
    first = worker.call(os.getpid)
    with pytest.raises(SymgradError, match="ValueError"):
        worker.call(math.sqrt, -1)
    assert worker.call(os.getpid) == first != os.getpid()


def test_a_slow_call_is_ended_and_the_next_one_works(worker):
    first = worker.call(os.getpid)
    worker.seconds = 0.05
    with pytest.raises(LimitError, match="0.05 seconds"):
        worker.call(time.sleep, 600)
    worker.seconds = 60
    assert worker.call(os.getpid) != first


def test_a_process_that_dies_is_not_called_slow(worker):
    with pytest.raises(SymgradError, match="ended early"):
        worker.call(os._exit, 1)
