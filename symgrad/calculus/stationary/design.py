"""A cost that is restated as a derivation goes, with names for its parts."""

from collections.abc import Callable
from dataclasses import replace as changed

from symgrad.algebra import tidy
from symgrad.calculus.derivatives import derivative, evaluate_derivatives
from symgrad.calculus.integrals import work_integrals
from symgrad.calculus.naming import shown
from symgrad.calculus.script import Script
from symgrad.calculus.stationary.affine import is_affine
from symgrad.calculus.working_out.explicit import column_of, count_of
from symgrad.errors import ShapeError, SymgradError
from symgrad.expr import (
    ONE,
    Definition,
    Entry,
    Given,
    Integral,
    Name,
    Node,
    Prose,
    Step,
    Trait,
    Use,
    definitions_in,
    describe,
    expand_definitions,
    fresh_text,
    letters_in,
    replace,
    unfold,
    walk,
)

_ENTRYWISE_TRAITS = {Trait.POSITIVE, Trait.NONNEGATIVE, Trait.PROBABILITY}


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
        self.constraints = tuple(map(expand_definitions, script.given.constraints))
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
        return all(is_affine(derivative(self.body, x), self.variables) for x in self.variables)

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
        body = work_integrals(self.body)
        if body is self.body:
            return
        for definition in definitions_in(body):
            label = definition.label
            named = self.name([label.text], definition.body, "from the integral", *label.traits)
            body = replace(body, {Use(definition): named})
        self.restate(body, "work out the integral")

    def use_components(self) -> None:
        """A cost that is written in x₁, x₂, … alone has those scalars as its variables."""
        vector = self.variables[0]
        parts = walk(self.body, *self.constraints)
        entries = [n for n in parts if isinstance(n, Entry) and n.base is vector]
        count = count_of(vector.shape[0])
        if (
            len(self.variables) > 1
            or not entries
            or count != len(entries)
            or any(e.indices[0].free for e in entries)
        ):
            return
        entries.sort(key=lambda entry: entry.indices[0].value)
        names = {
            e: Name(f"{vector.text}_{e.indices[0]}", traits=vector.traits & _ENTRYWISE_TRAITS)
            for e in entries
        }
        body, *constraints = (replace(node, names) for node in (self.body, *self.constraints))
        if not any(map(self.varies, [body, *constraints])):
            self.constraints = tuple(constraints)
            self.cost = Use(self.cost.definition, column_of(names.values()))
            self.restate(body, "in components", tuple(names.values()))

    def varies(self, node: Node) -> bool:
        return not node.free.isdisjoint(self.variables)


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
