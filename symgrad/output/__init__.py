"""Results, the pages that they write, the formats that print those, and figures."""

import lazy_loader

# The names are in __init__.pyi. Each loads on first use, so deriving does not pay for fitting.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
