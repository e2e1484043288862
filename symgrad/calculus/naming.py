"""Naming the parts of a long formula, as a person does: zᵢ = xᵢᵀw, pᵢ = σ(zᵢ)."""

from collections.abc import Sequence
from itertools import permutations

from symgrad.algebra import ink, same
from symgrad.algebra.identities import exponent_of
from symgrad.algebra.tidying import operands, with_operands
from symgrad.calculus.motion import Motion
from symgrad.expr import (
    ONE,
    ZERO,
    Apply,
    Cases,
    Definition,
    Determinant,
    E,
    Entry,
    Hadamard,
    Index,
    LogSumExp,
    Look,
    MatrixPower,
    Name,
    Node,
    Norm,
    Part,
    Plus,
    Power,
    Quotient,
    Row,
    Softmax,
    Sum,
    Table,
    Times,
    Transpose,
    Use,
    fresh_text,
    is_matrix_product,
    names_in,
    substitute,
    walk,
)

_LETTERS = {
    "residual": "r d s t v q",
    "argument": "z s t v q g",
    "probability": "p q s h",
    "activation": "a h g q s",
    "matrix": "M N Q P C",
    "column": "c g h",
}

_SHORT = 4  # symbols: a part this short is clearer than any name


def shown(definition: Definition) -> tuple[Node, Node]:
    """The two sides of a definition as they are written: pᵢ and σ(zᵢ), for an indexed one."""
    use, table = Use(definition), definition.body
    if not isinstance(table, Table):
        return use, table
    return _part_of(use, table.bound, table.body.is_scalar), table.body


def _part_of(use: Use, indices: Sequence[Index], is_scalar: bool) -> Node:
    origins = tuple(int(index.first.value) for index in indices)
    return (Entry if is_scalar else Row)(use, *indices, origins=origins)


def folded(node: Node, definitions: Sequence[Definition]) -> Node:
    """The formula with a name wherever what that name stands for has turned up again."""
    sides = [shown(d) for d in definitions if not d.bound]
    sides = [(name, meaning) for name, meaning in sides if meaning.args]
    kinds = {type(meaning) for _, meaning in sides}
    done: dict[Node, Node] = {}

    def visit(inner: Node) -> Node:
        if inner not in done:
            new = with_operands(inner, [visit(operand) for operand in operands(inner)])
            done[inner] = (_name_for(new, sides) if type(new) in kinds else None) or new
        return done[inner]

    return visit(node) if sides else node


def _name_for(node: Node, sides: Sequence[tuple[Node, Node]]) -> Node | None:
    present = [name for name in names_in(node) if isinstance(name, Index)]
    for name, meaning in sides:
        own = name.indices if isinstance(name, Part) else ()
        for chosen in permutations(present, len(own)) if type(meaning) is type(node) else ():
            renaming = dict(zip(own, chosen, strict=True))
            fits = all(old.args == new.args for old, new in renaming.items())
            if fits and same(substitute(meaning, renaming), node):
                return substitute(name, renaming)
    return None


class Namer:
    """Hands out unused letters, and remembers what each stands for."""

    def __init__(self, taken: set[str], fixed: frozenset[Name], raised: bool) -> None:
        self.definitions: list[Definition] = []
        self._taken = set(taken)
        self._fixed = fixed  # an index that is free in the cost does not run
        self._raised = raised

    def letter(
        self, wishes: Sequence[str], capital: bool = False, shares_case: bool = False
    ) -> str:
        """The first free wish. Beside a matrix Z, zᵢ would read as a row, so z counts as taken."""
        taken = self._taken if shares_case else self._taken | {t.swapcase() for t in self._taken}
        text = fresh_text([w[0].upper() + w[1:] if capital else w for w in wishes], taken)
        self._taken.add(text)
        return text

    def name(self, node: Node, role: str) -> Node:
        """A name for the formula, or the formula itself if it runs over too many indices."""
        if (known := _name_for(node, [shown(d) for d in self.definitions])) is not None:
            return known
        indices = [n for n in names_in(node) if isinstance(n, Index) and n not in self._fixed]
        room = 2 if node.is_scalar else 1 if node.is_column else 0
        plain = all(i.first in (ZERO, ONE) and i.last.free.isdisjoint(indices) for i in indices)
        if len(indices) > room or not plain:
            return node
        body = Table(node, *indices) if indices else node
        text = self.letter(_LETTERS[role].split(), capital=body.is_matrix)
        label = Name(text, body.shape, look=Look(raised=self._raised and len(indices) == 1))
        self.definitions.append(Definition(label, body))
        return shown(self.definitions[-1])[0]

    def name_parts(self, root: Node, motion: Motion) -> Node:
        """Name what stands inside each operation that is not linear, and the activations."""
        done: dict[Node, Node] = {}

        def worth_naming(part: Node) -> bool:
            """A function of parts that have names already needs none of its own."""
            own = [node for node in own_nodes(part) if motion.moves(node)]
            return any(map(is_matrix_product, own)) or (
                ink(part) > _SHORT and any(isinstance(node, Name | Sum) for node in own)
            )

        def named(part: Node, role: str) -> Node:
            if isinstance(part, Transpose):
                return Transpose(named(part.body, role))
            whole = isinstance(part, Norm | Determinant | Use | Part | Apply)
            return self.name(part, role) if worth_naming(part) and not whole else part

        def visit(node: Node) -> Node:
            if node not in done:
                done[node] = node
                if motion.moves(node) and not isinstance(node, Use):
                    new = with_operands(node, [visit(operand) for operand in operands(node)])
                    roles = _roles(new, motion)
                    new = new.with_args(
                        named(arg, roles[at]) if at in roles else arg
                        for at, arg in enumerate(new.args)
                    )
                    role = activation_role(new)
                    done[node] = self.name(new, role) if role and node is not root else new
            return done[node]

        return folded(visit(root), self.definitions)


def own_nodes(root: Node) -> list[Node]:
    """The nodes of a formula itself, without those inside its named parts."""
    nodes, seen = [root], {root}
    for node in nodes:
        inside = () if isinstance(node, Use | Name) else node.args
        nodes += [arg for arg in dict.fromkeys(inside) if arg not in seen]
        seen.update(inside)
    return nodes


def _roles(node: Node, motion: Motion) -> dict[int, str]:
    """The operands that enter the node in a way that is not linear, and what to call them."""
    match node:
        case Power(base) if base is E:
            return {1: "argument"}
        case Power(Plus()) | Norm(Plus()) | Apply("abs", (Plus(),)):
            return {0: "residual"}
        case Power() | Norm() | Softmax() | LogSumExp():
            return {0: "argument"}
        case Apply():
            return dict.fromkeys(range(len(node.args)), "argument")
        case Determinant() | MatrixPower():
            return {0: "matrix"}
        case Quotient(_, bottom) if motion.moves(bottom):
            return {
                at: "argument" for at in (0, 1) if any(map(is_matrix_product, walk(node.args[at])))
            }
        case Times() | Hadamard() if sum(map(motion.moves, node.args)) > 1:
            brackets = [arg.body if isinstance(arg, Transpose) else arg for arg in node.args]
            return {at: "residual" for at, arg in enumerate(brackets) if isinstance(arg, Plus)}
    return {}


def activation_role(node: Node) -> str | None:
    """What to call a function whose derivative mentions the function again."""
    if isinstance(node, Apply):
        return {"sigmoid": "probability", "tanh": "activation"}.get(node.function)
    return "probability" if isinstance(node, Softmax) else None


def is_function(node: Node) -> bool:
    return isinstance(node, Apply | Softmax | LogSumExp | Cases) or exponent_of(node) is not None
