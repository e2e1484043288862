"""Small numbers for symbolic sizes: distinct, so that none stands in for another."""

from collections.abc import Iterator, Sequence
from random import Random

from gmpy2 import mpfr

from symgrad.expr import ONE, Name, Number, linear_form, offset
from symgrad.oracle.claims import Claim, is_met
from symgrad.oracle.scope import Scope, Undefined

Sizes = tuple[tuple[Name, int], ...]

MAX_DISTINCT = 5  # with more sizes than this, as in a deep network, they repeat
MAX_OUTGROWN = 12  # a size is tried above each fixed dimension up to this
SEARCHES = 300


def preferred(count: int, seed: int, longest: int) -> list[int]:
    """Sizes that rise for even seeds and fall for odd ones.

    So each matrix is both tall and wide, and each size both even and odd.
    """
    kinds = count if count <= MAX_DISTINCT else 3
    least = 2
    if seed % 2 and count % 2 and count <= MAX_DISTINCT:
        least += 1  # or the middle size would be the same both ways
    if count == 1 and seed > 1:
        least += 2  # a lone size cannot be shuffled
    while seed % 2 and least <= longest <= MAX_OUTGROWN:
        least += 2
    pool = list(range(least, least + kinds))
    values = [pool[i % len(pool)] for i in range(count)]
    if seed >= 4:
        Random(seed).shuffle(values)
    return values[::-1] if seed % 2 else values


def choose(names: Sequence[Name], wish: list[int], needs: Sequence[Claim], scope: Scope) -> Sizes:
    """The wished sizes, or else ones near them that meet the needs."""
    if not needs:
        return tuple(zip(names, wish, strict=True))
    for values in _candidates(wish, needs):
        sizes = _with_equations(dict(zip(names, values, strict=True)), needs)
        trial = scope.where({name: mpfr(value) for name, value in sizes.items()})
        if min(sizes.values(), default=1) > 0 and all(is_met(trial, need) for need in needs):
            return tuple(sizes.items())
    raise Undefined("no small sizes fit what is assumed")


def _candidates(wish: list[int], needs: Sequence[Claim]) -> Iterator[list[int]]:
    yield wish
    bounds = [side.value for need in needs for side in need[::2] if isinstance(side, Number)]
    lifts = sorted({0, 1, *(int(bound) for bound in bounds)})
    for lift in lifts:
        yield [value + lift for value in wish]
        yield [value + lift for value in reversed(wish)]
    random = Random(repr(wish))
    for attempt in range(SEARCHES):
        if attempt < SEARCHES / 2:
            values = random.sample(range(2, len(wish) + 3 + attempt // 30), len(wish))
        else:
            values = random.choices(range(1, 5), k=len(wish))
        yield [value + random.choice(lifts) * (attempt % 2) for value in values]


def _with_equations(sizes: dict[Name, int], needs: Sequence[Claim]) -> dict[Name, int]:
    """Solve each linear equation, such as d + 1 = 3, for a size that none has settled yet."""
    settled: set[Name] = set()
    forms = [linear_form(offset(n.left, less=[n.right])) for n in needs if n.sign == "="]
    for form in sorted(forms, key=lambda form: len(form.keys() - {ONE})):
        unsettled = [part for part in form if part in sizes and part not in settled]
        if unsettled and all(part is ONE or part in sizes for part in form):
            name = unsettled[0]
            rest = sum(c * sizes.get(part, 1) for part, c in form.items() if part is not name)
            sizes[name] = int(-rest / form[name])
            settled.update(unsettled)
    return sizes
