"""Scalar formulas as fast functions that broadcast, such as a model on the columns of a table."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from symgrad.codegen.fast.kernels import Kernel
from symgrad.codegen.fast.shortcuts import FastSchedule
from symgrad.codegen.functions import guarded
from symgrad.codegen.lowering import SAMPLES, lower
from symgrad.codegen.source import compiled
from symgrad.codegen.tensors import Op, Tensor, reachable
from symgrad.expr import Name, Node


class _Broadcasting(Kernel):
    def _has_room(self, operand: Tensor, result: Op) -> bool:
        # Any name may bring axes of its own.
        return operand.op.names == result.names and super()._has_room(operand, result)


def entrywise(
    nodes: Sequence[Node], names: Sequence[Name], columns: Sequence[Name] = ()
) -> Callable[..., tuple[Any, ...]]:
    """A function that takes a float or an array for each name, and gives each node's values.

    Saying which names are always arrays, in `columns`, lets it multiply the others together first
    and work in place. Nothing is checked, and a result may be one of the arguments.
    """
    tensors = lower(nodes, columns)[0]
    ops = reachable(tensor.op for tensor in tensors)
    if all(set(op.sizes) <= {SAMPLES} for op in ops):
        return _function(tensors, names)
    return partial(_flattened, _function(lower(nodes, names)[0], names))


def _function(tensors: Sequence[Tensor], names: Sequence[Name]) -> Callable[..., tuple[Any, ...]]:
    outputs = FastSchedule(lambda size: 1000).run(tensors)
    kernel = _Broadcasting(outputs, ())
    arguments = [kernel.identifiers(name, name.text) for name in names]
    lines = [
        f"def kernel({', '.join(arguments)}):",
        # Before NumPy 2.4, np.float64 would make a number of an array with one entry.
        *(f"{text} = np.asarray({text}, float)[()]" for text in arguments),
        *kernel.lines,
        f"return ({''.join(f'{kernel.result(tensor).text}, ' for tensor in outputs)})",
    ]
    return partial(guarded, compiled("\n    ".join(lines), **kernel.constants)["kernel"])


def _flattened(function: Callable[..., tuple[Any, ...]], *arguments: Any) -> tuple[Any, ...]:
    """A sum or integral inside has axes of its own, so the arguments are laid along just one."""
    arrays = np.broadcast_arrays(*arguments)
    found = function(*(array.ravel() for array in arrays))
    return tuple(x.reshape(arrays[0].shape)[()] if np.ndim(x) else x for x in found)
