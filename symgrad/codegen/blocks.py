"""The one way in which symgrad passes over the rows of large data."""

import os
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import Any

BLOCK_NUMBERS = 200_000  # read by one block, so that it is still in the cache for a second use
LONGEST_BLOCK = 16_000
SHORTEST_BLOCK = 256
THREADED_ROWS = 200_000
MOST_THREADS = 4


def block_length(width: int) -> int:
    return max(SHORTEST_BLOCK, min(LONGEST_BLOCK, BLOCK_NUMBERS // max(width, 1)))


def sum_over_blocks(
    function: Callable[[slice], Sequence[Any]], rows: int, width: int = 1
) -> tuple[Any, ...]:
    """The sums of what `function` gives for each block of rows. It reads `width` numbers a row.

    On many rows, several threads call it at once, each for blocks of its own.
    """
    length = block_length(width)
    blocks = [slice(start, start + length) for start in range(0, max(rows, 1), length)]
    threads = min(os.cpu_count() or 1, MOST_THREADS) if rows >= THREADED_ROWS else 1
    if threads == 1:
        return _summed(map(function, blocks))
    from concurrent.futures import ThreadPoolExecutor

    shares = [map(function, blocks[first::threads]) for first in range(threads)]
    with ThreadPoolExecutor(threads - 1) as pool:
        others = [pool.submit(copy_context().run, _summed, share) for share in shares[1:]]
        return _summed(iter([_summed(shares[0]), *(other.result() for other in others)]))


def _summed(parts: Any) -> tuple[Any, ...]:
    totals = next(parts)
    for part in parts:
        totals = [total + value for total, value in zip(totals, part, strict=True)]
    return tuple(totals)
