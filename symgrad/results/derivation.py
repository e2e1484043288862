"""A derivation: its steps, its result, and what can be made of them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from symgrad import codegen, oracle
from symgrad.algebra import tidy
from symgrad.errors import Unsupported
from symgrad.expr import (
    Binder,
    Blocks,
    Node,
    Part,
    Plus,
    Prose,
    Relation,
    Space,
    Step,
    Table,
    Times,
    Working,
    expand_definitions,
    walk,
)
from symgrad.expr.stock import to_sympy
from symgrad.notation.printing import membership
from symgrad.render.page import Display, Heading, Lines, Page, Paragraph
from symgrad.results.example import example_source
from symgrad.results.printable import Printable
from symgrad.results.reading import reading


class Derivation(Printable):
    """`verified` says that every line, and the NumPy function, passed the numeric check."""

    def __init__(self, working: Working, verified: bool) -> None:
        self.working, self.verified = working, verified

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.working.steps

    @property
    def conditions(self) -> list[str]:
        return [str(condition) for condition in self.working.conditions]

    @cached_property
    def _formulas(self) -> list[Node]:
        return [_written_out(result.right) for result in self.working.results]

    @cached_property
    def _function(self) -> Callable[..., Any]:
        return codegen.lambdify(_one_or_all(self._formulas), self.working.given.names)

    @cached_property
    def _has_function(self) -> bool:
        """A subspace has none, for one."""
        try:
            return bool(self._formulas and self._function)
        except Unsupported:
            return False

    @property
    def result(self) -> Any:
        """In the user's own symbols; a tuple, in the order of `wrt`, if there are several.

        A formula in scalars alone, or a matrix of them, is ordinary SymPy.
        """
        return _one_or_all([to_sympy(f) if _is_plain(f) else f for f in self._formulas])

    def to_sympy(self) -> Any:
        """The result in stock SymPy."""
        return _one_or_all([to_sympy(formula) for formula in self._formulas])

    def lambdify(self) -> Callable[..., Any]:
        """The result as a NumPy function of a mapping or keywords. Several results give a tuple."""
        return self._function

    def python(self) -> str:
        return codegen.module_source(self.working)

    def code_cells(self) -> list[str]:
        return [self.python(), example_source(self.working)]

    def page(self) -> Page:
        working = self.working
        page = [*reading(working.given, working.values), Lines(working.steps)]
        page += [Display(_with_shape(result), boxed=True) for result in working.results]
        page += [Paragraph(Prose("Condition: {}.", each)) for each in working.conditions]
        return [*page, *map(Paragraph, working.remarks), self._check_line()]

    def titled_page(self) -> Page:
        return [Heading(self.working.title), *self.page()]

    def _check_line(self) -> Paragraph:
        if not self.verified:
            return Paragraph(Prose("Not checked numerically."), "doubtful")
        function = ", and the NumPy function agrees" if self._has_function else ""
        return Paragraph(Prose("✓ every line checked numerically" + function), "good")


def verified(working: Working) -> Derivation:
    """The derivation, once the oracle has passed its lines and the functions that it hands out."""
    oracle.verify(working)
    derivation = Derivation(working, True)
    if derivation._has_function:
        formulas = [result.right for result in working.results]
        _verify_function(formulas, derivation.lambdify(), working.given.facts)
    return derivation


def _verify_function(
    formulas: list[Node], function: Callable[..., Any], facts: Sequence[Relation]
) -> None:
    """Fixed sizes that are too large to try are checked through the same formulas in letters."""
    if general := oracle.generalised([*formulas, *facts]):
        nodes, order = general
        formulas, facts = nodes[: len(formulas)], [*nodes[len(formulas) :], *order]
        function = codegen.lambdify(_one_or_all([_written_out(formula) for formula in formulas]))
    oracle.verify_function(_one_or_all(formulas), function, facts)


def _written_out(formula: Node) -> Node:
    """Without defined names. An indexed one leaves an entry of a table, which tidying picks out."""
    formula = expand_definitions(formula)
    tabled = any(isinstance(node, Part) and isinstance(node.base, Table) for node in walk(formula))
    return tidy(formula) if tabled else formula


def _one_or_all(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else tuple(items)


def _is_plain(formula: Node) -> bool:
    cells = formula.args if isinstance(formula, Blocks) else [formula]
    return all(node.is_scalar and not isinstance(node, Binder) for node in walk(*cells))


def _with_shape(result: Relation) -> Relation:
    """∇f(x) = … ∈ ℝⁿ, unless the shape is there to be seen."""
    right = result.right
    counted = not any(size.free for size in right.shape) or isinstance(result.left, Times | Plus)
    return (
        result if counted or isinstance(right, Space) or result.sign != "=" else membership(result)
    )
