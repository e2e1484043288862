"""The table of small edits. Each undoes one kind of slip, and so can also make one."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from typing import Literal, NamedTuple

from symgrad.errors import SymgradError
from symgrad.expr import (
    FUNCTIONS,
    MINUS_ONE,
    ONE,
    SCALAR,
    TWO,
    Apply,
    Definition,
    Hadamard,
    Identity,
    Index,
    Indicator,
    MatrixPower,
    Node,
    Number,
    Part,
    Plus,
    Power,
    Prose,
    Sum,
    Times,
    hadamard,
    inverse,
    names_in,
    negative,
    offset,
    over,
    plus,
    rebuild,
    replace,
    substitute,
    times,
    transpose,
    walk,
)
from symgrad.proofread.slips.reference import Reference
from symgrad.proofread.slips.sites import Site, sites

Kind = Literal[
    "factor", "sign", "transpose", "order", "chain", "dropped", "index", "shape", "assumption",
    "other",
]  # fmt: skip

# The new part (None if shapes forbid it), and a template with its fillers that says what was wrong.
Changes = Iterator[tuple[Node | None, str, tuple[Node, ...]]]
Edit = Callable[[Site, Reference], Changes]
Table = Sequence[tuple[Kind, Edit]]

MAX_CHAIN = 8


class Edited(NamedTuple):
    formula: Node
    kind: Kind
    template: str
    fillers: tuple[Node, ...]

    @property
    def message(self) -> Prose:
        """What is wrong with the original, if the edited formula is right."""
        return Prose(self.template, *self.fillers)


def _built(make: Callable[..., Node], *args: object) -> Node | None:
    try:
        return make(*args)
    except SymgradError:
        return None


def flip_sign(site: Site, _: Reference) -> Changes:
    node = site.node
    if site.is_term or site.is_argument:
        yield negative(node), "{} has the wrong sign", (node,)
    for k in range(1, len(node.args) - 1) if isinstance(node, Plus) else ():
        flipped = plus(*node.args[:k], *map(negative, node.args[k:]))
        yield flipped, "the signs are wrong from {} on", (node.args[k],)


def transpose_part(site: Site, _: Reference) -> Changes:
    picked_from = site.parent is not None and isinstance(site.parent.node, Part)  # an index slip
    if not (site.node.is_scalar or picked_from):
        yield transpose(site.node), "{} should be {}", (site.node, transpose(site.node))


def reorder(site: Site, _: Reference) -> Changes:
    if not isinstance(site.node, Times):
        return
    scalars = [factor for factor in site.node.args if factor.is_scalar]
    chain = [piece for f in site.node.args if not f.is_scalar for piece in _unrolled(f)]
    for i, j in combinations(range(min(len(chain), MAX_CHAIN)), 2):
        before, first, between, second, after = (
            chain[:i], chain[i], chain[i + 1 : j], chain[j], chain[j + 1 :]
        )  # fmt: skip
        for middle in (
            [second, *between, first], [*between, second, first], [second, first, *between]
        ):  # fmt: skip
            changed = _built(times, *scalars, *before, *middle, *after)
            yield changed, "{} and {} are in the wrong order", (first, second)


def _unrolled(factor: Node) -> list[Node]:
    """A² as AA, so that something can go between the two."""
    if isinstance(factor, MatrixPower) and factor.exponent in (TWO, Number(-2)):
        return [factor.base if factor.exponent is TWO else inverse(factor.base)] * 2
    return [factor]


def apply_chain_rule(site: Site, reference: Reference) -> Changes:
    if site.parent and not (site.is_term or isinstance(site.parent.node, Times | Hadamard | Sum)):
        return
    template = "the chain rule also gives the factor {}, the derivative of {}"
    for link, source in reference.links:
        yield _built(hadamard, site.node, link), template, (link, source)
        if link.is_scalar:  # the sign of an inner derivative is often all that was remembered
            yield times(negative(link), site.node), template, (link, source)
        else:
            yield _built(times, transpose(link), site.node), template, (transpose(link), source)


def rescale_by_two(site: Site, _: Reference) -> Changes:
    return _rescaled(site, TWO)


def rescale(site: Site, reference: Reference) -> Changes:
    node = site.node
    for factor in reference.factors:
        yield from _rescaled(site, factor)
    for other in reference.factors if isinstance(node, Number) and site.is_factor else ():
        if isinstance(other, Number):
            yield other, "the factor {} should be {}", (node, other)


def change_power_of_factor(site: Site, _: Reference) -> Changes:
    node = site.node
    if site.is_factor and node.is_scalar and node.free and not isinstance(node, Index):
        for other in (Apply("sqrt", node), Power(node, TWO)):
            yield other, "the factor {} should be {}", (node, other)


def _rescaled(site: Site, factor: Node) -> Changes:
    node = site.node
    if isinstance(node, Number) and site.is_term:
        for value in (times(factor, node), over(node, factor)):
            yield value, "{} should be {}", (node, value)
    elif site.is_term or site.is_argument:
        yield times(factor, node), "{} lacks a factor {}", (node, factor)
        yield times(over(ONE, factor), node), "{} has a factor {} too many", (node, factor)


def restore_term(site: Site, reference: Reference) -> Changes:
    opens_sum = site.parent is None or not isinstance(site.parent.node, Plus)
    for term in reference.terms if opens_sum and (site.is_term or type(site.node) is Plus) else ():
        for signed in (term, negative(term)):
            if term.shape == site.node.shape:
                yield plus(site.node, signed), "the term {} is missing", (signed,)


def remove_term(site: Site, _: Reference) -> Changes:
    terms = site.node.args if isinstance(site.node, Plus) else ()
    for k, term in enumerate(terms):
        yield plus(*terms[:k], *terms[k + 1 :]), "the term {} does not belong", (term,)


def remove_factor(site: Site, _: Reference) -> Changes:
    factors = site.node.args if isinstance(site.node, Times | Hadamard) else ()
    for k, factor in enumerate(factors):
        if factor.free and not isinstance(factor, Indicator):
            rest = _built(rebuild, site.node, [*factors[:k], *factors[k + 1 :]])
            yield rest, "the factor {} does not belong", (factor,)


def keep_one_term(site: Site, reference: Reference) -> Changes:
    node = site.node
    for index in reference.indices if isinstance(node, Sum) else ():
        if index is not node.index and index.args == node.index.args:
            term = substitute(node.body, {node.index: index})
            yield term, "of {}, only the term {} remains", (node, term)


def sum_over_index(site: Site, _: Reference) -> Changes:
    loose = [n for n in site.node.free if isinstance(n, Index) and n not in site.bound]
    for index in sorted(loose, key=repr) if site.is_term or site.is_factor else ():
        yield Sum(site.node, index), "{} should be summed over {}", (site.node, index)


def swap_index(site: Site, reference: Reference) -> Changes:
    node = site.node
    if isinstance(node, Part):
        yield from _reindexed(node, node.indices[::-1])
        for k in range(len(node.indices)):
            for new in (*site.bound, *reference.indices):
                yield from _reindexed(node, (*node.indices[:k], new, *node.indices[k + 1 :]))


def exchange_indices(site: Site, _: Reference) -> Changes:
    free = [name for name in names_in(site.node) if isinstance(name, Index)]
    for i, j in combinations(free, 2) if site.is_term else ():
        yield substitute(site.node, {i: j, j: i}), "{} and {} have changed places", (i, j)


def insert_identity(site: Site, _: Reference) -> Changes:
    rows, columns = site.parent.node.shape if site.parent and site.is_term else SCALAR
    if site.node.is_scalar and rows is columns is not ONE:
        scaled = times(site.node, Identity(rows))
        yield scaled, "{} is added to a matrix, so it should be {}", (site.node, scaled)


def shift_index(site: Site, _: Reference) -> Changes:
    node = site.node
    for k, old in enumerate(node.indices if isinstance(node, Part) else ()):
        for new in (offset(old, ONE), offset(old, MINUS_ONE)):
            yield from _reindexed(node, (*node.indices[:k], new, *node.indices[k + 1 :]))


def _reindexed(node: Part, indices: tuple[Node, ...]) -> Changes:
    part = node.with_args([node.base, *indices])
    yield part, "{} should be {}", (node, part)


def change_operation(site: Site, _: Reference) -> Changes:
    node, others = site.node, []
    if isinstance(node, Power | MatrixPower) and isinstance(node.exponent, Number):
        old = node.exponent.value
        others = [_built(rebuild, node, [node.base, Number(k)]) for k in (old + 1, old - 1, -old)]
    elif isinstance(node, Apply):
        arity = len(node.args)
        others = [Apply(f.name, *node.args) for f in FUNCTIONS.values() if f.arity == arity]
    elif node.is_matrix or (node.is_scalar and site.is_factor):
        others = [_built(inverse, node)]
    for other in others:
        yield other, "{} should be {}", (node, other or node)


# In order of preference, where several explain the same line.
REPAIRS: Table = [
    ("sign", flip_sign),
    ("transpose", transpose_part),
    ("order", reorder),
    ("chain", apply_chain_rule),
    ("factor", rescale_by_two),
    ("factor", rescale),
    ("index", keep_one_term),
    ("index", swap_index),
    ("index", exchange_indices),
    ("index", shift_index),
    ("index", sum_over_index),
    ("shape", insert_identity),
    ("dropped", restore_term),
]
# Tried only when no unstated assumption explains the line.
LAST_RESORTS: Table = [
    ("other", remove_term),
    ("other", change_operation),
    ("factor", change_power_of_factor),
    ("factor", remove_factor),
]
# Applied to a right line, these give one from which something was dropped.
LOST_FACTORS: Table = [("chain", remove_factor)]
LOST_TERMS: Table = [("dropped", remove_term), ("dropped", keep_one_term)]


def edited(formula: Node, reference: Reference, table: Table = REPAIRS) -> Iterator[Edited]:
    """Each new formula that is one edit away: first in one place, then wherever a part recurs."""
    places = list(sites(formula))
    counts = Counter(site.node for site in places)
    # What a name stands for must not change under it, nor the bounds of an index.
    fixed = set(walk(*(node for node in walk(formula) if isinstance(node, Definition | Index))))
    recurring = [site for site in places if counts[site.node] > 1 and site.node not in fixed]

    def everywhere(site: Site, part: Node) -> Node:
        return replace(formula, {site.node: part})

    seen = {formula}
    for chosen, put in ((places, Site.put), (recurring, everywhere)):
        for (kind, edit), site in product(table, chosen):
            for part, template, fillers in edit(site, reference):
                whole = None if part is None else _built(put, site, part)
                if whole is not None and whole not in seen:
                    seen.add(whole)
                    yield Edited(whole, kind, template, fillers)
