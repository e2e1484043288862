"""The layout of relations and conditions, and declarations and definitions as formulas."""

from typing import Self

from symgrad.expr import (
    ONE,
    ZERO,
    Cases,
    Definition,
    Entry,
    Index,
    Indicator,
    Name,
    Node,
    Relation,
    Row,
    Shape,
    Table,
    Trait,
    Use,
    equation,
    linear_form,
)
from symgrad.expr.traits import implies
from symgrad.notation.printing.arithmetic import dimensions
from symgrad.notation.printing.arrays import subscripts
from symgrad.notation.printing.layout import Layout, Level, Printed, prints

SIGNS = {
    "=": "=", ":=": ":=", "<": "<", ">": ">", "!=": "≠", "<=": "≤", ">=": "≥",
    "in": "∈", "perp": "⊥", "succ": "≻", "succeq": "⪰",
}  # fmt: skip
_SETS = {Trait.BINARY: "{0, 1}", Trait.SIGN: "{−1, 1}", Trait.PROBABILITY: "(0, 1)"}


class NumberSet(Node):
    """ℝⁿ or {0, 1}ⁿ. It is only ever printed."""

    def __new__(cls, shape: Shape, members: str = "ℝ") -> Self:
        return cls.make(shape, members)

    def _shape(self) -> Shape:
        return self.args[0], self.args[1]


def membership(node: Node) -> Relation:
    """node ∈ ℝⁿ"""
    return Relation(node, "in", NumberSet(node.shape))


def declaration(name: Name) -> tuple[Relation, list[Trait]]:
    """A name's shape as a formula, and the traits that the formula leaves unsaid."""
    traits = [t for t in Trait if t in name.traits and not implies(name.traits - {t}, t)]
    for trait, members in _SETS.items():
        if trait in traits:
            traits.remove(trait)
            return Relation(name, "in", NumberSet(name.shape, members)), traits
    for trait, sign in ((Trait.POSITIVE, ">"), (Trait.NONNEGATIVE, ">=")):
        if trait in traits and name.is_scalar:
            traits.remove(trait)
            return Relation(name, sign, ZERO), traits
    return membership(name), traits


def statement(definition: Definition) -> Relation:
    """f(x) = …, or pᵢ = … where the body is a table."""
    use, body = Use(definition, *definition.bound), definition.body
    if isinstance(body, Table) and not definition.bound:
        return equation((Entry if body.body.is_scalar else Row)(use, *body.bound), body.body)
    return equation(use, body)


@prints(Definition)
def _definition(layout: Layout, definition: Definition) -> Printed:
    return layout.show(statement(definition))


@prints(NumberSet)
def _number_set(layout: Layout, node: NumberSet) -> Printed:
    sizes = () if node.is_scalar else node.shape[:1] if node.is_column else node.shape
    text = layout.marks.scripted(layout.marks.sign(node.tag), above=dimensions(layout, *sizes))
    return Printed(text, Level.POWER)


@prints(Relation)
def _relation(layout: Layout, node: Relation) -> Printed:
    left, right = (layout.text(side) for side in node.args)
    return Printed(layout.infix(left, SIGNS[node.sign], right), Level.STATEMENT)


def _conditions(layout: Layout, indicator: Node) -> str:
    return layout.marks.word(" and ").join([layout.inner.text(test) for test in indicator.args])


@prints(Indicator)
def _indicator(layout: Layout, node: Indicator) -> Printed:
    marks = layout.marks
    if _compares_indices(node) and not layout.is_taken("delta"):
        below = subscripts(layout, *node.args[0].args)
        return Printed(marks.scripted(marks.sign("δ"), below), Level.INDEXED)
    return Printed(marks.sign("𝟙") + marks.fenced("[", _conditions(layout, node), "]"))


def _compares_indices(indicator: Indicator) -> bool:
    test, *others = indicator.args
    parts = [part for side in test.args for part in linear_form(side) if part is not ONE]
    whole = all(isinstance(part, Name) and part.assumed(Trait.WHOLE) for part in parts)
    return not others and test.sign == "=" and whole and any(isinstance(p, Index) for p in parts)


@prints(Cases)
def _cases(layout: Layout, node: Cases) -> Printed:
    marks, inner = layout.marks, layout.inner
    rows = [(inner.text(value), _conditions(layout, test)) for value, test in node.branches]
    last = inner.text(node.otherwise)
    tall = [(value, f"{marks.word('if ')} {test}") for value, test in rows]
    if layout.stacked and (text := marks.cases([*tall, (last, marks.word("otherwise"))])):
        return Printed(text, Level.OPEN)
    flat = [value + marks.word(" if ") + test for value, test in rows]
    return Printed(marks.fenced("{", "; ".join([*flat, last + marks.word(" otherwise")]), "}"))
