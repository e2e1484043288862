"""The checks of its arguments that a generated module carries a copy of."""

from typing import Any

import numpy as np


def check_shapes(**arrays: Any) -> None:
    """Each array comes with its sizes: a number, a name such as "n", or ("n", 1) for n + 1."""
    known: dict[str, tuple[int, str]] = {}
    for name, (array, *sizes) in arrays.items():
        shape = np.shape(array)
        is_vector = len(shape) <= 2 and np.size(array) in (1, *shape)
        if not (is_vector if len(sizes) == 1 else len(shape) == len(sizes)):
            kind = ("vector", "matrix", "stack of matrices")[len(sizes) - 1]
            raise ValueError(f"{name} must be a {kind}, but it has the shape {shape}.")
        for size, length in zip(sizes, shape if sizes[1:] else [np.size(array)], strict=True):
            if isinstance(size, int):
                if length != size:
                    raise ValueError(f"{name} has {length} entries where {size} are needed.")
                continue
            letter, excess = (size, 0) if isinstance(size, str) else size
            value, teller = known.setdefault(letter, (length - excess, name))
            if value != length - excess:
                raise ValueError(
                    f"The shapes do not fit: {teller} makes {letter} = {value}, but {name}, of the "
                    f"shape {shape}, makes it {length - excess}."
                )


def require(holds: Any, assumption: str) -> None:
    if not np.all(holds):
        raise ValueError(f"This was derived given that {assumption}, but the values are not so.")
