"""Derive, print, check and solve: matrix calculus step by step."""

import lazy_loader

from symgrad import errors

# The names are in __init__.pyi. Each job loads on first use, so no command pays for the others.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
