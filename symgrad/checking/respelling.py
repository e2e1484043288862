"""Habits of written notes, put into the notation's own terms before shapes are inferred."""

import re

from symgrad.notation import Scope, Syntax

LOG_LIKELIHOOD = "log p"
_LOGARITHM = re.compile(
    r"\\?(?:ln|log)(?:\s|\\[,;])*(?P<label>[pPL]|\\mathcal\s*\{?L\}?)(?![\w^])"
    r"(?P<bracket>\s*(?:\\left)?\((?:[^()]|\([^()]*\))*\))?"
)


class Respeller:
    def __init__(self) -> None:
        self.of_variance: set[str] = set()  # L, after L(μ, σ²) = …
        self.logged = ""  # p, after ln p(x | θ) = …

    def text(self, text: str, scope: Scope, is_head: bool) -> str:
        """Where only its logarithm is given, "ln p" is the name of the function."""
        whole = _LOGARITHM.fullmatch(text)
        if is_head and whole and whole["label"].strip("}")[-1] not in scope:
            self.logged = whole["label"]

        def renamed(found: re.Match[str]) -> str:
            is_varied = re.search("partial|nabla|∂|∇", text[: found.start()])
            is_label = found["label"] == self.logged and (found["bracket"] or whole or is_varied)
            return f" `{LOG_LIKELIHOOD}` " if is_label else found[0]

        return _LOGARITHM.sub(renamed, text)

    def head(self, syntax: Syntax, scope: Scope) -> Syntax:
        """On the left of =, w′ is a new name, and L(μ, σ²) is a function of μ and σ."""
        args = syntax.args
        if syntax.op == "prime" and args[0].op == "name" and args[0].text not in scope.defined:
            return syntax.over("name", text=args[0].text + "_prime")
        if syntax.op == "times" and len(args) == 2 and args[0].spelling and args[1].text[:1] == "(":
            rows = args[1].args if args[1].op == "matrix" else (args[1],)
            cells = [cell for row in rows for cell in row.args]
            if any(map(is_variance, cells)):
                syntax = syntax.over("call", args[0], *cells)
        if syntax.op == "call" and any(map(is_variance, syntax.args[1:])):
            known = scope.defined.get(syntax.args[0].spelling)
            if not known or len(known.parameters) != len(syntax.args[1:]):
                self.of_variance.add(syntax.args[0].spelling)
        return syntax

    def formula(self, syntax: Syntax, scope: Scope) -> Syntax:
        if partial := _partial(syntax, scope):
            return partial
        args = [self.formula(arg, scope) for arg in syntax.args]
        if syntax.op == "prime" and not scope.is_derivative(syntax):
            return scope.unprimed(syntax.with_args(*args))
        is_array = syntax.op == "power" and any(n[0].isupper() for n in args[0].letters)
        if is_array and args[1].spelling == "t" and "t" not in (*scope.declared, *scope.variables):
            return syntax.over("transpose", args[0])
        if syntax.op == "call" and args[0].spelling in self.of_variance:
            args = [arg.args[0] if is_variance(arg) else arg for arg in args]
        for n in reversed(range(len(args) - 1)) if syntax.op == "times" else ():
            if args[n].spelling == "phi" and (features := _features(args[n], args[n + 1])):
                args[n : n + 2] = [features]
        return args[0] if syntax.op == "times" and not args[1:] else syntax.with_args(*args)


def _partial(syntax: Syntax, scope: Scope) -> Syntax | None:
    """f_xy is a partial derivative of f(x, y), and f_x(1, 2) one at a point."""
    label, *point = syntax.args if syntax.op == "call" else (syntax,)
    defined = scope.defined.get(label.args[0].spelling) if label.op == "sub" else None
    if not defined or label.spelling in scope or not defined.parameters[1:]:
        return None
    if not all(script.spelling in defined.parameters for script in label.scripts):
        return None
    result = syntax.over("call", label.args[0], *point, text="point") if point else label.args[0]
    for variable in label.scripts:
        result = syntax.over("derivative", result, variable, text="partial")
    return result


def is_variance(syntax: Syntax) -> bool:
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
