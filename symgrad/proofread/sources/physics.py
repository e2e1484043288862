"""The macros of the physics package, which documents use without defining."""

from symgrad.proofread.sources.tokens import Stream, Token

PHYSICS = r"""
\DeclarePairedDelimiter\norm\|\| \DeclarePairedDelimiter\abs||
\def\dd{\mathrm{d}} \def\grad{\nabla} \def\Tr{\operatorname{tr}} \def\tr{\operatorname{tr}}
\def\vb#1{\mathbf{#1}} \def\va#1{\vec{#1}} \def\qty{}
"""
PHYSICS_DERIVATIVES = {r"\pdv": r"\partial", r"\dv": "d"}


def physics_derivative(name: Token, stream: Stream) -> list[Token]:
    r"""\pdv[n]{f}{x}, \pdv{f}{x}{y} or the operator \pdv{x}, as a fraction."""

    def own(*texts: str) -> list[Token]:
        return [Token(text, name.line, -1) for text in texts]

    stream.takes("*")
    order, groups = stream.optional(), [stream.argument()]
    while len(groups) < 3 and stream.takes("{"):
        groups.append(stream.until("}"))
    body, *variables = groups if groups[1:] else [[], *groups]
    sign = own(PHYSICS_DERIVATIVES[name.text], " ")
    raised = [*own("^", "{"), *order, *own("}")] if order else []
    top = [*sign, *(own("^2 ") if variables[1:] else raised), *body]
    bottom = [token for variable in variables for token in (*sign, *variable, *raised, *own(" "))]
    return [*own(r"\frac", "{"), *top, *own("}", "{"), *bottom, *own("}")]
