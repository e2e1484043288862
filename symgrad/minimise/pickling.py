"""Compiled functions cannot be pickled, so whatever holds them is made anew on demand."""

from functools import cached_property
from typing import Any


class ForgetsCaches:
    def __getstate__(self) -> dict[str, Any]:
        return {
            key: value
            for key, value in vars(self).items()
            if not isinstance(getattr(type(self), key, None), cached_property)
        }
