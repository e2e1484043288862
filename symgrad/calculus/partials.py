"""The method of partials: differentiate by one entry, then stack the entries."""

import dataclasses
from collections.abc import Callable, Sequence

from symgrad.algebra import entry, factorise, row, stack, vectorise
from symgrad.algebra.parts import origin_of
from symgrad.calculus.conclusion import conclude
from symgrad.calculus.derivatives import derivative, direction_of
from symgrad.calculus.motion import Motion
from symgrad.calculus.naming import own_nodes
from symgrad.calculus.setting import Setting
from symgrad.calculus.stepping import Stepper
from symgrad.expr import (
    ONE,
    TWO,
    Apply,
    Blocks,
    Column,
    Derivative,
    Entry,
    Index,
    Inner,
    Link,
    Name,
    Node,
    Norm,
    Number,
    Part,
    Plus,
    Power,
    Prose,
    Quotient,
    Relation,
    Series,
    Step,
    Sum,
    Table,
    Times,
    Total,
    Trace,
    equation,
    index_over,
    power,
    replace,
    times,
    walk,
)

_MOST_LISTED = 6  # entries of a vector whose partials are each written out


def _index(setting: Setting, count: Node, wishes: str) -> Index:
    text = setting.namer.letter(list(wishes), shares_case=True)
    return index_over(text, count, origin_of(count, setting.body))


def general_entry(setting: Setting, variable: Name) -> Entry:
    """xₖ, or Xₖₗ."""
    indices = [_index(setting, count, "kljirstpq") for count in variable.shape if count is not ONE]
    return Entry(variable, *indices, origins=tuple(int(i.first.value) for i in indices))


def write_in_components(setting: Setting) -> bool:
    """Restate the cost's norms, inner products and traces as sums over entries, if it has any."""
    letters: dict[tuple[Node, int], Index] = {}

    def index(count: Node, level: int) -> Index:
        if (count, level) not in letters:
            letters[count, level] = _index(setting, count, "ijrstpq")
        return letters[count, level]

    def over_entries(arrays: Sequence[Node], term: Callable[..., Node], level: int) -> Node:
        if arrays[0].is_scalar:
            return term(*arrays)
        i = index(arrays[0].shape[arrays[0].is_row], level)
        pick = row if arrays[0].is_matrix else entry
        parts = [pick(array, i, int(i.first.value)) for array in arrays]
        return Sum(over_entries(parts, term, level + 1), i)

    def visit(node: Node, level: int) -> Node:
        if not setting.motion.moves(node):
            return node
        match node:
            case Power(Norm(v, Number(2)), Number(2)):
                return over_entries([v], lambda a: power(a, TWO), level)
            case Norm(v, Number(1)):
                return over_entries([v], lambda a: Apply("abs", a), level)
            case Total(v):
                return over_entries([v], lambda a: a, level)
            case Inner(u, v):
                return over_entries([u, v], lambda a, b: times(a, b), level)
            case Trace(matrix):
                i = index(matrix.shape[0], level)
                return Sum(entry(row(matrix, i, int(i.first.value)), i, int(i.first.value)), i)
            case Times() if node.is_scalar and any(not factor.is_scalar for factor in node.args):
                term = factorise(node)
                if term.factors != ((node, 1),):
                    return term.having((visit(base, level), e) for base, e in term.factors).node
                first, *rest = node.args
                return over_entries([first, times(*rest)], lambda a, b: times(a, b), level)
            case Plus() | Times() | Quotient():
                return node.with_args(visit(arg, level) for arg in node.args)
        return node

    body = visit(setting.body, 0)
    changed = body is not setting.body
    setting.restate(body, "in components")
    return changed


def write_partial(setting: Setting, by: Node, to_matrices: bool = False) -> Relation:
    """The lines for the derivative by a scalar: a variable, or one entry of one."""
    variable = by.base if isinstance(by, Part) else by
    sign = "d" if setting.variables == (by,) else "partial"
    motion = Motion({variable: direction_of(by)})
    stepper = Stepper(motion, lambda node: Derivative(node, by, sign), shows_inner=True)
    left = Derivative(setting.cost, by, sign)
    opening = len(setting.script.steps)
    line = setting.script.simplify(setting.differentiate(left, setting.body, stepper))
    conclude(setting, line, to_matrices=to_matrices)
    _name_column(setting, opening)
    return equation(left, setting.script.last)


def _name_column(setting: Setting, opening: int) -> None:
    """A column has no usual spelling, so call it cₖ in the lines from `opening` on."""
    steps = setting.script.steps
    columns = [
        node
        for node in own_nodes(setting.script.last)
        if isinstance(node, Column) and isinstance(node.base, Name) and not node.base.look.column
    ]
    if len(columns) == 1 and isinstance(columns[0].indices[0], Index):
        name = setting.namer.name(columns[0], "column")
        for at, step in enumerate(steps[opening:], opening):
            steps[at] = dataclasses.replace(step, formula=replace(step.formula, {columns[0]: name}))
        reason = Prose("column {} of {}", columns[0].indices[0], columns[0].base)
        steps.insert(opening, Step(equation(name, columns[0]), reason, Link.DEFINES))


def write_gradient_by_partials(setting: Setting, variable: Name, in_components: bool) -> Relation:
    if variable.is_scalar:
        return write_partial(setting, variable)
    script = setting.script
    left = Derivative(setting.cost, variable, "nabla")
    if listed := _listed_entries(setting, variable):
        partials = [write_partial(setting, by).right for by in listed]
        script.start(left, Blocks([[p] for p in partials]), "the partials, as a column")
        return equation(left, script.last)
    by = general_entry(setting, variable)
    by_entries = any(isinstance(n, Entry) and n.base is variable for n in own_nodes(setting.body))
    stacked = write_partial(setting, by, in_components or by_entries or variable.is_matrix).right
    stacked = setting.written_out(stacked)
    for index in reversed(by.indices):
        stacked = stack(stacked, index)
    stacked = vectorise(stacked, keep=lambda _: True)
    script.start(
        left, stacked, Prose("stack the partials over {}", Prose.listing(list(by.indices)))
    )
    stacked = script.simplify()
    if any(isinstance(node, Table) for node in own_nodes(stacked)):
        whole = derivative(setting.body, variable)
        if not any(isinstance(node, Table | Series) for node in own_nodes(whole)):
            script.then(whole, "in matrix form")
    return equation(left, conclude(setting, script.last))


def _listed_entries(setting: Setting, variable: Name) -> list[Entry]:
    """All entries of a short vector, if the cost names its entries one by one."""
    count = variable.shape[0]
    named = any(
        isinstance(node, Entry) and node.base is variable and isinstance(node.indices[0], Number)
        for node in walk(setting.body)
    )
    if not (
        named and variable.is_column and isinstance(count, Number) and count.value <= _MOST_LISTED
    ):
        return []
    origin = origin_of(count, setting.body)
    return [Entry(variable, Number(origin + n), origins=(origin,)) for n in range(int(count.value))]
