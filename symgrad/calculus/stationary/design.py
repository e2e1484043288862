"""Restating a cost in matrix form in one unknown: the design matrix, and the stacked parameters."""

from collections.abc import Callable
from dataclasses import replace as changed

from symgrad.algebra import factorise, ink, tidy, vectorise
from symgrad.algebra.tidy import operands
from symgrad.calculus.derivatives import derivative, evaluate_derivatives
from symgrad.calculus.naming import shown
from symgrad.calculus.script import Script
from symgrad.calculus.stationary.affine import apart
from symgrad.calculus.working_out.explicit import column_of, matrix
from symgrad.calculus.working_out.symbolic import symbolic_forms
from symgrad.errors import ShapeError, SymgradError
from symgrad.expr import (
    ONE,
    TWO,
    Blocks,
    Definition,
    Given,
    Integral,
    Name,
    Node,
    Norm,
    Number,
    Plus,
    Power,
    Prose,
    Step,
    Sum,
    Table,
    Trait,
    Use,
    definitions_in,
    describe,
    expand_definitions,
    fresh_text,
    identity,
    letters_in,
    minus,
    plus,
    replace,
    times,
    transform,
    transpose,
    unfold,
    walk,
)


def cost_of(given: Given) -> Use:
    if given.cost is None or not given.variables:
        raise SymgradError("There is no cost here. State one, such as f(x) = ||A x - b||^2.")
    if not given.cost.is_scalar:
        raise ShapeError(f"A cost must be a scalar, not {describe(unfold(given.cost))}.")
    return given.cost


class Restatement:
    """A cost, rewritten with names for its parts.

    Algebra sees each such name as a plain letter with traits; `spelt` puts back what it stands for.
    """

    def __init__(self, script: Script) -> None:
        self.script = script
        self.cost: Use = cost_of(script.given)
        self.variables = script.given.variables
        self.body = tidy(expand_definitions(unfold(self.cost)))
        self._meanings: dict[Node, Node] = {}
        self._taken = letters_in(self.cost, *script.given.names, *script.given.definitions)
        if any(isinstance(node, Integral) for node in walk(self.body)):
            self._work_integrals()
        self.body = evaluate_derivatives(self.body)

    @property
    def given(self) -> Given:
        """The problem as it now stands."""
        return changed(self.script.given, cost=self.cost, variables=self.variables)

    @property
    def is_quadratic(self) -> bool:
        """In vectors and scalars."""
        if any(name.shape[1] is not ONE for name in self.variables):
            return False
        slopes = [derivative(self.body, name) for name in self.variables]
        return not any(self._varies(derivative(s, x)) for s in slopes for x in self.variables)

    def name(self, letters: list[str], meaning: Node, reason: str, *traits: Trait) -> Name:
        label = Name(fresh_text(letters, self._taken), meaning.shape, traits)
        self._taken.add(label.text)
        self._meanings[label] = use = Use(Definition(label, self.spelt(meaning)))
        self.script.define(*shown(use.definition), reason)
        return label

    def restate(self, body: Node, reason: str, variables: tuple[Name, ...] = ()) -> None:
        self.script.start(self.cost, body, reason)
        self.body, self.variables = body, variables or self.variables
        label = self.cost.definition.label
        self.cost = Use(Definition(label, body, *self.variables), *self.variables)
        own = {name: use for name, use in self._meanings.items() if name not in self.variables}
        spelt = Definition(label, replace(body, own), *self.variables)
        # The parameters of a definition stay letters, however often the script is spelt out.
        self._meanings[self.cost.definition] = self._meanings[spelt] = spelt

    def spelt(self, node: Node) -> Node:
        return replace(node, self._meanings)

    def spell_out(self) -> None:
        """Put the meanings back into everything that the script holds."""
        script = self.script
        script.steps[:] = [_mapped(step, self.spelt) for step in script.steps]
        for prose in (script.conditions, script.remarks):
            prose[:] = [_mapped_prose(item, self.spelt) for item in prose]

    def _work_integrals(self) -> None:
        *_, (body, _) = symbolic_forms(self.body)
        for definition in definitions_in(body):
            label = definition.label
            named = self.name([label.text], definition.body, "from the integral", *label.traits)
            body = replace(body, {Use(definition): named})
        self.restate(body, "work out the integral")

    def use_matrices(self) -> None:
        """Sums over samples become norms of Aθ − y, where the cost depends on nothing else."""
        single = len(self.variables) == 1
        if any(name.shape[1] is not ONE for name in self.variables):
            return
        if single and (self.variables[0].is_scalar or not _has_sums(self.body)):
            return
        body = vectorise(self.body)
        if _has_sums(body) or (single and ink(body) > 2 * ink(self.body)):
            return
        if single:
            self._name_tables(body)
        else:
            self._stack_variables(transform(body, self._squares_as_norm))

    def _name_tables(self, body: Node) -> None:
        (unknown,) = self.variables
        if any(node.is_matrix and unknown in node.free for node in walk(body)):
            return
        for table in [n for n in walk(body) if isinstance(n, Table) and n.is_matrix]:
            body = replace(body, {table: self.name(_DESIGN_LETTERS, table, _DESIGN)})
        self.restate(body, "in matrix form")

    def _squares_as_norm(self, node: Node) -> Node:
        """λa² + λb² is λ‖(a, b)‖²."""
        groups: dict[Node, list[Node]] = {}
        rest = []
        for part in node.args if isinstance(node, Plus) else ():
            squared, weight = factorise(part).partition(self._varies)
            match squared.factors:
                case ((Name() as base, 2),) if base.is_scalar:
                    groups.setdefault(weight.node, []).append(base)
                case _:
                    rest.append(part)
        norms = [times(w, Power(Norm(column_of(g), TWO), TWO)) for w, g in groups.items()]
        return plus(*rest, *norms) if any(len(g) > 1 for g in groups.values()) else node

    def _varies(self, node: Node) -> bool:
        return not node.free.isdisjoint(self.variables)

    def _stack_variables(self, body: Node) -> None:
        parts = self._affine_parts(body)
        tall = [part for part in parts or () if part.is_column and isinstance(part, Plus)]
        if parts is None or not tall:
            return
        theta = self.name(["theta", "beta", "w"], column_of(self.variables), "the parameters")
        for part, slopes in parts.items():
            first = part is tall[0]
            letters, reason = (_DESIGN_LETTERS, _DESIGN) if first else (["P", "Q", "R"], "likewise")
            design = identity(theta.shape[0]) if _is_identity(slopes) else None
            design = design or self.name(letters, slopes, reason)
            parts[part] = minus(times(design, theta), apart(part, self.variables)[1])
        self.restate(tidy(replace(body, parts)), "in matrix form", (theta,))

    def _affine_parts(self, body: Node) -> dict[Node, Node] | None:
        """The largest columns that are affine in the variables, with their matrices."""
        found: dict[Node, Node] = {}
        pending = [body]
        for node in pending:
            if node in found or not self._varies(node):
                continue
            if node.is_column or isinstance(node, Name):
                slopes = matrix([[_slope(node, name) for name in self.variables]])
                if not self._varies(slopes):
                    found[node] = slopes
                    continue
            if node.is_matrix or not operands(node):
                return None
            pending += operands(node)
        return found


_DESIGN_LETTERS = ["A", "Phi", "X", "B"]
_DESIGN = "the design matrix: one row for each sample"


def _has_sums(node: Node) -> bool:
    return any(isinstance(inner, Sum) for inner in walk(node))


def _slope(part: Node, name: Name) -> Node:
    if isinstance(part, Blocks):
        return column_of(_slope(cell, name) for cell in part.args)
    slope = derivative(part, name)
    return transpose(slope) if part.is_scalar else slope


def _is_identity(slopes: Node) -> bool:
    columns = [getattr(block, "args", ()) for block in slopes.args]
    return all(
        list(column) == [Number(int(i == j)) for i in range(len(columns))]
        for j, column in enumerate(columns)
    )


def _mapped_prose(prose: Prose, change: Callable[[Node], Node]) -> Prose:
    return Prose.listing([change(p) if isinstance(p, Node) else p for p in prose.parts], "")


def _mapped(step: Step, change: Callable[[Node], Node]) -> Step:
    return changed(
        step,
        formula=change(step.formula),
        reason=_mapped_prose(step.reason, change),
        witness=step.witness and change(step.witness),
        premises=tuple(map(change, step.premises)),
        intro=step.intro and _mapped_prose(step.intro, change),
    )
