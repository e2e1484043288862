"""A model's parameters in one flat vector, with an entry for each level and each class."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from symgrad.errors import DataError, LimitError
from symgrad.expr import ONE, Name, Number
from symgrad.fitting.groups import BASELINE, UNSEEN
from symgrad.fitting.model import Model
from symgrad.minimise import Limits, Unknowns

MAX_ENTRIES = 2000

Slot = Any  # a place in the vector, or an array with one for each row


class Parameters(Unknowns):
    """`names` are the model's parameters as vectors or matrices, with levels down and classes
    across. Each entry has a label such as "a[north]"."""

    def __init__(self, model: Model) -> None:
        self.model = model
        classes = [model.classes[1:]] if model.copies > 1 else []
        names, shapes, self._labels = [], [], []
        for name in model.parameters:
            grouping = model.groupings.get(name)
            axes = [grouping.labels, *classes] if grouping else classes
            shape = tuple(len(axis) for axis in axes if len(axis) > 1)
            down, across, *_ = *map(Number, shape), ONE, ONE
            names.append(Name(name.text, (down, across)) if shape else name)
            shapes.append(shape)
            self._labels += [
                f"{name.text}[{', '.join(cell)}]" if cell else name.text for cell in product(*axes)
            ]
        super().__init__(names, shapes)
        if self.size > MAX_ENTRIES:
            raise LimitError(
                f"With one for each level, the model has {self.size:,} parameters, and a fit takes "
                f"at most {MAX_ENTRIES:,}. Is a column of names or numbers used as a category?"
            )

    def labels(self) -> Iterator[str]:
        return iter(self._labels)

    def named(self, point: np.ndarray) -> dict[str, Any]:
        return dict(zip(self._labels, np.asarray(point, float).tolist(), strict=True))

    def partial(self, values: Mapping[str, Any] | None, purpose: str) -> np.ndarray:
        whole, entries = self._sorted(values)
        point = super().partial(whole, purpose)
        for place, (single, value) in entries.items():
            point[place] = single.partial(value, purpose)[0]
        return point

    def limits(self, bounds: Mapping[str, Any] | None) -> Limits:
        whole, entries = self._sorted(bounds)
        limits = super().limits(whole)
        for place, (single, pair) in entries.items():
            own = single.limits(pair)
            limits.lower[place], limits.upper[place] = own.lower[0], own.upper[0]
        return limits

    def _sorted(self, values: Any) -> tuple[Any, dict[int, tuple[Unknowns, dict[str, Any]]]]:
        """The values for whole parameters, and those for single entries by their places."""
        if not isinstance(values, Mapping):
            return values, {}
        single = [key for key in values if key in self._labels and "[" in key]
        return {key: value for key, value in values.items() if key not in single}, {
            self._labels.index(key): (Unknowns([Name(key)]), {key: values[key]}) for key in single
        }

    def slots(self, columns: Sequence[np.ndarray]) -> list[Slot]:
        """Where each row finds each parameter, for the first class. The other classes follow it.
        A baseline lies past the end, where `by_row` puts zeros."""
        model = self.model
        slots: list[Slot] = []
        by_name = dict(zip(model.columns, columns, strict=True))
        for name, place in zip(model.parameters, self.places, strict=True):
            if grouping := model.groupings.get(name):
                cells = grouping.cells(by_name)
                if (cells == UNSEEN).any():
                    raise DataError(
                        f"New row {(cells == UNSEEN).argmax() + 1} combines levels of "
                        f"{' and '.join(by.text for by in grouping.by)} that no fitted row did."
                    )
                slots.append(
                    np.where(cells == BASELINE, self.size, place.start + cells * model.copies)
                )
            else:
                slots.append(place.start)
        return slots

    def by_row(self, point: np.ndarray, slots: Sequence[Slot], copy: int = 0) -> list[Any]:
        padded = np.append(point, np.zeros(self.model.copies))
        return [padded[slot + copy] for slot in slots]

    def spread(self, slopes: Sequence[Any], slots: Sequence[Slot], rows: int) -> np.ndarray:
        """The slopes by the parameters as rows of slopes by the entries, for the first class."""
        matrix, each = np.zeros((rows, self.size + 1)), np.arange(rows)
        for slope, slot in zip(slopes, slots, strict=True):
            matrix[each, slot] = slope
        return matrix[:, :-1]


layout_of = lru_cache(maxsize=64)(Parameters)
