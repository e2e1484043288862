"""Derive, print, check and solve: matrix calculus step by step."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from symgrad.errors import SymgradError

if TYPE_CHECKING:
    from symgrad.checking import check, grade
    from symgrad.model import fit
    from symgrad.problem import Problem
    from symgrad.results.derivation import Derivation
    from symgrad.results.fit import Fit
    from symgrad.results.report import Report
    from symgrad.results.solution import Solution
    from symgrad.sheets import sheet

# Each job loads its own modules on first use, so that no command pays for the others.
_HOMES = {
    "Problem": "problem",
    "Derivation": "results.derivation",
    "check": "checking",
    "grade": "checking",
    "Report": "results.report",
    "fit": "model",
    "Solution": "results.solution",
    "Fit": "results.fit",
    "sheet": "sheets",
}

__all__ = [
    "Derivation",
    "Fit",
    "Problem",
    "Report",
    "Solution",
    "SymgradError",
    "check",
    "fit",
    "grade",
    "sheet",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'symgrad' has no attribute {name!r}")
    return getattr(import_module(f"symgrad.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
