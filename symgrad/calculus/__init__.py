"""The rules of differentiation, and the methods that apply them step by step."""

from symgrad.calculus.derivatives import derivative, evaluate_derivatives
from symgrad.calculus.methods import (
    directional,
    gradient,
    hessian,
    jacobian,
    numbered_entry,
    partial,
    write_gradient,
    write_hessian,
)
