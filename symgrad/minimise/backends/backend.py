"""What a way of minimising declares about itself."""

from collections.abc import Callable
from typing import NamedTuple

from symgrad.errors import Unsupported
from symgrad.minimise.curvature import Array
from symgrad.minimise.options import Options
from symgrad.minimise.program import Program
from symgrad.minimise.run import Run


class Backend(NamedTuple):
    """`run` goes from one start to a minimum or to the cap on its steps, or raises `NoMinimum`."""

    name: str  # the value of the option `method`
    title: str
    run: Callable[[Program, Array, Options], Run]
    reason: Callable[[Program], str | None] = lambda program: None  # for "auto" to choose it
    require: Callable[[Program], None] = lambda program: None  # raises if it is asked for in vain
    takes_constraints: bool = False


def require_hessian(program: Program, method: str) -> None:
    if program.size > program.max_hessian:
        raise Unsupported(
            f"The method {method} needs a Hessian, which for {program.size:,} unknowns is out of "
            "reach here. Use lbfgs."
        )
