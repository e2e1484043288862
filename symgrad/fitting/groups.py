"""Parameters with one value for each level of a category: c*group, and a[site]."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from symgrad import expr as ex
from symgrad.algebra import factorise
from symgrad.analysis import degree
from symgrad.calculus import derivative
from symgrad.errors import DataError, Remedy
from symgrad.expr import Name, Node
from symgrad.fitting.variables import Variables, some_of

BASELINE, UNSEEN = -1, -2


class Grouping(NamedTuple):
    """The cells, or combinations of levels, in which a parameter has a value of its own."""

    by: tuple[Name, ...]
    counts: tuple[int, ...]  # of each category's levels
    from_first: tuple[bool, ...]  # whether the parameter is 0 in the category's first level
    keys: tuple[int, ...] = ()  # the cells' flat indices, in order
    labels: tuple[str, ...] = ()
    skipped: int | None = None  # one more cell in which it is 0

    @property
    def has_baseline(self) -> bool:
        return any(self.from_first) or self.skipped is not None

    def keys_of(self, columns: Mapping[Name, np.ndarray]) -> np.ndarray:
        codes = np.broadcast_arrays(*(columns[name].astype(np.intp) for name in self.by))
        keys = np.ravel_multi_index(codes, self.counts)
        for code, from_first in zip(codes, self.from_first, strict=True):
            if from_first:
                keys[code == 0] = BASELINE
        return keys if self.skipped is None else np.where(keys == self.skipped, BASELINE, keys)

    def cells(self, columns: Mapping[Name, np.ndarray]) -> np.ndarray:
        """Each row's place among the `keys`, or BASELINE, or UNSEEN."""
        keys, own = self.keys_of(columns), np.array(self.keys)
        places = np.minimum(np.searchsorted(own, keys), len(own) - 1)
        return np.where(own[places] == keys, places, np.where(keys == BASELINE, BASELINE, UNSEEN))


def grouped(
    right: Node,
    parameters: Sequence[Name],
    by_group: Mapping[Name, tuple[Name, ...]],
    variables: Variables,
    columns: Mapping[Name, np.ndarray],
) -> tuple[dict[Node, Node], dict[Name, Grouping]]:
    """The terms to replace, so that no category is left in the formula, and the groupings.

    A category of two levels that is measured from its first stays, as a column of 0 and 1.
    """
    categories = {name for name in right.free if variables.levels(name.text)}
    if not categories and not by_group:
        return {}, {}
    terms = _terms_with_categories(right, parameters, categories, by_group, variables)
    owned = {owner: by for owner, (_, by) in terms.items()}
    codings = _codings(right, parameters, owned, by_group, variables)
    replacements, groupings = {}, {}
    for owner, by in (owned | dict(by_group)).items():
        from_first, skips = codings[owner]
        levels = [variables.levels(name.text) for name in by]
        if all(from_first) and all(len(own) == 2 for own in levels):
            continue
        if owner in terms:
            term = terms[owner][0]
            replacements[term] = factorise(term).without(*by).node
        grouping = Grouping(by, tuple(map(len, levels)), from_first)
        keys = [key for key in np.unique(grouping.keys_of(columns)).tolist() if key != BASELINE]
        skipped = keys.pop(0) if skips else None
        if not keys:
            names = " and ".join(name.text for name in by)
            raise DataError(f"{names} has too few levels here, so {owner.text} has no effect.")
        cells = np.transpose(np.unravel_index(keys, grouping.counts))
        labels = (", ".join(own[k] for own, k in zip(levels, c, strict=True)) for c in cells)
        groupings[owner] = grouping._replace(keys=(*keys,), labels=(*labels,), skipped=skipped)
    return replacements, groupings


def _terms_with_categories(
    right: Node,
    parameters: Sequence[Name],
    categories: Collection[Name],
    by_group: Collection[Name],
    variables: Variables,
) -> dict[Name, tuple[Node, tuple[Name, ...]]]:
    """Each coefficient of categories, with its product and those categories."""
    found = {}

    def visit(node: Node) -> None:
        if node.free.isdisjoint(categories):
            return
        factors = factorise(node).factors if isinstance(node, ex.Times | ex.Quotient) else ()
        plain = [base for base, exponent in factors if exponent == 1]
        by = tuple(base for base in plain if isinstance(base, Name) and base in categories)
        elsewhere = ex.replace(right, {node: ex.ONE}).free if by else ()
        owners = [p for p in parameters if p in plain and p not in (*elsewhere, *by_group)]
        if by and len(owners) == 1:
            found[owners[0]] = node, by
            for base, exponent in factors:
                if base not in by or exponent != 1:
                    visit(base)
        elif isinstance(node, Name) and variables.is_text(node.text):
            raise _no_coefficient(node.text, variables.levels(node.text))
        else:
            for part in node.args:
                visit(part)

    visit(right)
    return found


def _no_coefficient(name: str, levels: Sequence[str]) -> DataError:
    return DataError(
        f"{name} is a category, with the levels {some_of(levels)}, so it has no value to compute "
        "with.",
        Remedy(
            "Give it a coefficient of its own, as in {}, or write {} for one a in each level, or "
            "{} for 1 and 0.",
            f"c*{name}",
            f"a[{name}]",
            f'({name} == "{levels[-1]}")',
        ),
        code="category-as-number",
    )


def _codings(
    right: Node,
    parameters: Sequence[Name],
    owned: Mapping[Name, tuple[Name, ...]],
    by_group: Mapping[Name, tuple[Name, ...]],
    variables: Variables,
) -> dict[Name, tuple[tuple[bool, ...], bool]]:
    """For each parameter, which categories start from their first level, and whether it skips a
    cell too. In a linear model, the first level keeps a value if no other term stands for it."""
    codings = {owner: ((True,) * len(by), False) for owner, by in owned.items()}
    codings |= {owner: ((False,) * len(by), False) for owner, by in by_group.items()}
    if degree(right, parameters) > 1:
        return codings
    spanned: set[tuple[frozenset[Name], frozenset[object]]] = set()
    for owner in sorted(parameters, key=lambda name: len(owned.get(name, ()))):
        by = owned.get(owner) or by_group.get(owner, ())
        rest = frozenset(factorise(derivative(right, owner)).without(*by).factors)
        if owner in owned:
            from_first = tuple(
                (frozenset(by) - {name}, rest) in spanned or not variables.is_text(name.text)
                for name in by
            )
            measured = frozenset(n for n, first in zip(by, from_first, strict=True) if first)
            codings[owner] = from_first, len(by) - len(measured) > 1 and (measured, rest) in spanned
        whole = [n for n, first in zip(by, codings.get(owner, [()])[0], strict=True) if not first]
        subsets = chain.from_iterable(combinations(whole, k) for k in range(len(whole) + 1))
        spanned |= {(frozenset(by) - set(subset), rest) for subset in subsets}
    return codings
