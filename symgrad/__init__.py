"""Derive, print, check and solve: matrix calculus step by step."""

from symgrad.errors import SymgradError

__all__ = ["SymgradError"]
