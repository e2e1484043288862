"""Python names for the user's names. Nothing else of the user's text reaches generated code."""

import keyword
import re
from collections.abc import Hashable

from symgrad.codegen import runtime
from symgrad.expr import FUNCTIONS

_RESERVED = {
    *keyword.kwlist,
    *vars(runtime),
    *FUNCTIONS,
    *"special float int block sum_over_blocks descend check_shapes has_trait require".split(),
}


class Identifiers:
    """Gives each thing one name of its own, as close to the wished one as Python allows."""

    def __init__(self, *reserved: str) -> None:
        self._taken = {*_RESERVED, *reserved}
        self._given: dict[Hashable, str] = {}
        self._temporaries = 0

    def __call__(self, thing: Hashable, wish: str = "") -> str:
        if thing not in self._given:
            if not wish:
                self._temporaries += 1
                wish = f"t{self._temporaries}"
            name = re.sub(r"[^A-Za-z0-9]+", "_", wish.replace("'", "_prime")).strip("_")[:60]
            name = name if name[:1].isalpha() else f"v{name}"
            while name in self._taken:
                name += "_"
            self._taken.add(name)
            self._given[thing] = name
        return self._given[thing]
