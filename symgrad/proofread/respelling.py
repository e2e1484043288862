"""Habits of written notes, put into the notation's own terms before shapes are inferred."""

from symgrad.notation.scope import Scope
from symgrad.notation.syntax import Syntax


class Respeller:
    def __init__(self) -> None:
        self.of_variance: set[str] = set()  # L, after L(μ, σ²) = …

    def head(self, syntax: Syntax, scope: Scope) -> Syntax:
        """On the left of =, w′ is a new name, and L(μ, σ²) is a function of μ and σ."""
        args = syntax.args
        if syntax.op == "prime" and args[0].op == "name" and args[0].text not in scope.defined:
            return syntax.over("name", text=args[0].text + "_prime")
        if syntax.op == "times" and len(args) == 2 and args[0].spelling and args[1].text[:1] == "(":
            rows = args[1].args if args[1].op == "matrix" else (args[1],)
            cells = [cell for row in rows for cell in row.args]
            if any(map(_is_variance, cells)):
                syntax = syntax.over("call", args[0], *cells)
        if syntax.op == "call" and any(map(_is_variance, syntax.args[1:])):
            known = scope.defined.get(syntax.args[0].spelling)
            if not known or len(known.parameters) != len(syntax.args[1:]):
                self.of_variance.add(syntax.args[0].spelling)
        return syntax

    def formula(self, syntax: Syntax, scope: Scope) -> Syntax:
        args = [self.formula(arg, scope) for arg in syntax.args]
        if syntax.op == "prime" and not scope.is_derivative(syntax):
            return scope.unprimed(syntax.with_args(*args))
        if syntax.op == "call" and args[0].spelling in self.of_variance:
            args = [arg.args[0] if _is_variance(arg) else arg for arg in args]
        for n in reversed(range(len(args) - 1)) if syntax.op == "times" else ():
            if args[n].spelling == "phi" and (features := _features(args[n], args[n + 1])):
                args[n : n + 2] = [features]
        return args[0] if syntax.op == "times" and not args[1:] else syntax.with_args(*args)


def _is_variance(syntax: Syntax) -> bool:
    is_power = syntax.op == "power" and syntax.args[0].spelling == "sigma"
    return is_power and syntax.args[1].is_number("2")


def _features(phi: Syntax, bracket: Syntax) -> Syntax | None:
    """An undefined φ(xᵢ) is the vector φᵢ."""
    if bracket.op == "transpose":
        inner = _features(phi, bracket.args[0])
        return inner and bracket.with_args(inner)
    sample = bracket.bare
    if bracket.op == "group" and sample.stem.text == "x" and len(sample.scripts) == 1:
        return sample.with_args(phi, *sample.args[1:])
    return None


def without_constant(body: Syntax) -> Syntax:
    """A cost that is given "+ const" is worked on without it."""
    if body.op == "plus" and body.args[-1].spelling.lower() in ("const", "constant"):
        return body.with_args(*body.args[:-1]) if body.args[2:] else body.args[0]
    return body
