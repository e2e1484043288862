"""A regression's cost as a problem in vectors, which is derived and printed like any other."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from symgrad import expr as ex
from symgrad.algebra import factorise
from symgrad.expr import Name, Node
from symgrad.fitting.groups import Grouping
from symgrad.fitting.parameters import Parameters
from symgrad.minimise import PREDICTION, ForgetsCaches


class StatedCost(ForgetsCaches, Mapping[str, Any]):
    """As a mapping it has the data by name. Matrices of indicators are made only when read."""

    def __init__(self, layout: Parameters, columns: Sequence[np.ndarray]) -> None:
        self.layout, self.model = layout, layout.model
        self.columns = dict(zip(self.model.columns, columns, strict=True))

    def __getitem__(self, text: str) -> Any:
        return self._readers[text]()

    def __iter__(self) -> Iterator[str]:
        return iter(self._readers)

    def __len__(self) -> int:
        return len(self._readers)

    def given(self, strength: Node) -> ex.Given:
        model, names = self.model, self.layout.names
        row = ex.index_over(self._letter("ijkl"), self._count)
        values: dict[Name, Node] = {
            name: ex.Entry(vector, row) for name, vector in self._vectors.items()
        }
        classes = [ex.index_over(self._letter("kmc", row.text), ex.Number(model.copies))]
        classes = classes if model.copies > 1 else []
        for name, whole in zip(model.parameters, names, strict=True):
            if grouping := model.groupings.get(name):
                by_row = ex.times(self.indicators[grouping], whole)
                values[name] = ex.Entry(by_row, row, *classes)
            elif classes:
                values[name] = ex.Entry(whole, *classes)
        if classes:
            score, (k,) = ex.substitute(model.predictor, values), classes
            total = ex.Apply("log", ex.plus(ex.ONE, ex.Sum(ex.Apply("exp", score), k)))
            hit = ex.Sum(ex.times(ex.Entry(self.hits, row, k), score), k)
            loss = ex.times(ex.substitute(model.weight, values), ex.minus(total, hit))
        else:
            loss = ex.substitute(model.weighted_loss, {PREDICTION: model.predictor})
            loss = ex.substitute(loss, values)
        varying, number = factorise(loss).partition(lambda base: True)
        body = ex.times(number.node, ex.Sum(varying.node, row))
        if model.penalty is not None:
            body = ex.plus(body, ex.times(strength, model.penalty))
        cost = ex.Definition(Name(self._letter("CJL")), body, *names)
        data = [*self._vectors.values(), *model.constants, *self.indicators.values(), self.hits]
        return ex.Given(
            (*names, *(name for name in data if name in body.free)),
            definitions=(cost,),
            cost=ex.Use(cost, *names),
            variables=names,
        )

    @cached_property
    def indicators(self) -> dict[Grouping, Name]:
        """For each grouping, a matrix with a 1 in each row under that row's level."""
        found: dict[Grouping, Name] = {}
        for grouping in dict.fromkeys(self.model.groupings.values()):
            text = self._letter("ZGHUVW", *(name.text for name in found.values()))
            found[grouping] = Name(text, (self._count, ex.Number(len(grouping.keys))))
        return found

    @cached_property
    def hits(self) -> Name:
        """The same for the classes but the first."""
        return Name(self._letter("YT"), (self._count, ex.Number(self.model.copies)))

    @cached_property
    def _count(self) -> Name:
        return ex.size(self._letter("nmN"))

    @cached_property
    def _vectors(self) -> dict[Name, Name]:
        model = self.model
        used = model.predictor.free | model.weight.free
        used |= model.loss.free if model.copies == 1 else set()
        names = [name for name in model.columns if name in used and name not in model.constants]
        return {name: Name(name.text, (self._count, ex.ONE)) for name in names}

    @cached_property
    def _readers(self) -> dict[str, Callable[[], Any]]:
        columns, model = self.columns, self.model
        readers: dict[str, Callable[[], Any]] = {
            name.text: partial(columns.get, name) for name in self._vectors
        }
        readers |= {name.text: partial(columns[name].item, 0) for name in model.constants}
        for grouping, name in self.indicators.items():
            readers[name.text] = partial(self._indicator, grouping)
        if model.copies > 1:
            assert isinstance(model.observed, Name)
            readers[self.hits.text] = partial(_one_hot, columns[model.observed] - 1, model.copies)
        return readers

    def _indicator(self, grouping: Grouping) -> np.ndarray:
        return _one_hot(grouping.cells(self.columns), len(grouping.keys))

    def _letter(self, wishes: str, *taken: str) -> str:
        return ex.fresh_text(
            wishes, {*ex.letters_in(*self.model.parameters, *self.columns), *taken}
        )


def _one_hot(places: np.ndarray, count: int) -> np.ndarray:
    return 1.0 * (places[:, None] == np.arange(count) if count > 1 else places == 0)
