"""A derivation: its steps, its result, and what can be made of them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from symgrad.expr import (
    Node,
    Prose,
    Relation,
    Space,
    Step,
    Working,
    expand_definitions,
    walk,
)
from symgrad.expr.stock import to_sympy
from symgrad.notation.printing import membership
from symgrad.render.page import Display, Heading, Lines, Page, Paragraph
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
        return [expand_definitions(result.right) for result in self.working.results]

    @property
    def result(self) -> Any:
        """In the user's own symbols; a tuple, in the order of `wrt`, if there are several.

        A formula in scalars alone is an ordinary SymPy expression.
        """
        return _one_or_all([to_sympy(f) if _is_plain(f) else f for f in self._formulas])

    def to_sympy(self) -> Any:
        """The result in stock SymPy."""
        return _one_or_all([to_sympy(formula) for formula in self._formulas])

    def lambdify(self) -> Callable[..., Any]:
        """The result as a NumPy function of a mapping or keywords; of several, as a tuple."""
        from symgrad import codegen

        functions = [codegen.lambdify(formula) for formula in self._formulas]
        if len(functions) == 1:
            return functions[0]
        return lambda *mapping, **named: tuple(f(*mapping, **named) for f in functions)

    def python(self) -> str:
        from symgrad import codegen

        return codegen.module_source(self.working)

    def code_cells(self) -> list[str]:
        return [self.python()]

    def page(self) -> Page:
        working = self.working
        page = [*reading(working.given, working.values), Lines(working.steps)]
        page += [Display(_with_shape(result), boxed=True) for result in working.results]
        if working.conditions:
            page.append(
                Paragraph(Prose("Conditions: {}.", Prose.listing([*working.conditions], "; ")))
            )
        page += [Paragraph(remark) for remark in working.remarks]
        if self.verified:
            return [
                *page,
                Paragraph(
                    Prose("✓ every line checked numerically, and the NumPy function agrees"), "good"
                ),
            ]
        return [*page, Paragraph(Prose("Not checked numerically."), "doubtful")]

    def titled_page(self) -> Page:
        return [Heading(self.working.title), *self.page()]


def _one_or_all(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else tuple(items)


def _is_plain(formula: Node) -> bool:
    return all(node.is_scalar for node in walk(formula))


def _with_shape(result: Relation) -> Relation:
    """∇f(x) = … ∈ ℝⁿ, unless the shape is there to be seen."""
    obvious = result.right.is_scalar or isinstance(result.right, Space) or result.sign != "="
    counted = not any(size.free for size in result.right.shape)
    return result if obvious or counted else membership(result)
