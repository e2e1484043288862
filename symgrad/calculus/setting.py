"""What all methods share: an opening that readies the cost, and a close that shortens results."""

from collections.abc import Sequence

from symgrad.algebra import (
    effort,
    factorise,
    ink,
    is_negative,
    negated,
    simplify,
    terms_of,
    tidy,
    vectorise,
)
from symgrad.algebra.identities import exponent_of
from symgrad.algebra.parts import counts_with
from symgrad.algebra.terms import is_ones
from symgrad.calculus.conditions import conditions, invertibility
from symgrad.calculus.derivatives import evaluate_derivatives
from symgrad.calculus.motion import Motion
from symgrad.calculus.naming import Namer, activation_role, folded, own_nodes, shown
from symgrad.calculus.preparation import preparations
from symgrad.calculus.script import Frame, Script
from symgrad.calculus.stepping import Stepper
from symgrad.errors import SymgradError
from symgrad.expr import (
    Apply,
    Cases,
    Column,
    Definition,
    Hadamard,
    Index,
    Name,
    Node,
    Part,
    Plus,
    Power,
    Prose,
    Quotient,
    Row,
    Softmax,
    Sum,
    Table,
    Times,
    Transpose,
    Use,
    definitions_in,
    expand_definitions,
    letters_in,
    plus,
    replace,
    spread,
    transpose,
    unfold,
    walk,
)

_ROOMY = 26  # symbols: the parts of a longer cost are named before it is differentiated
_LONG_FUNCTION = 7


class Setting:
    """A cost on its way through a script. `body` is the form of it that is differentiated."""

    def __init__(self, script: Script) -> None:
        given = script.given
        if given.cost is None or not given.variables:
            raise SymgradError(
                "There is no cost to differentiate. State one, such as f(x) = x^T x."
            )
        self.script = script
        self.cost: Use = given.cost
        self.variables = given.variables
        self.motion = Motion(dict.fromkeys(self.variables, given.cost))
        self.body = unfold(given.cost)
        raised = any(name.look.raised for name in given.names)
        self.namer = Namer(letters_in(given.cost, *given.names, *given.definitions), raised)
        self._lasting: list[Definition] = []
        self.restate(evaluate_derivatives(self.body), "take the inner derivative")
        script.require(conditions(self.body, self.motion))
        for form, reason in preparations(self.body):
            self.restate(form, reason)
        self._name_features()

    def restate(self, body: Node, reason: str) -> None:
        """Carry on with an equal form of the cost."""
        if body is self.body:
            return
        if self.script.steps and self.script.last is self.body:
            self.script.then(body, reason)
        else:
            self.script.start(self.cost, body, reason)
        self.body = body

    def _name_features(self) -> None:
        """Σₖ θₖxᵢᵏ is a row of Φθ, where Φᵢₖ = xᵢᵏ."""
        nodes = list(walk(self.body))
        indices = [node for node in nodes if isinstance(node, Index)]
        if not any(
            counts_with(n, i) for n in nodes if isinstance(n, Power | Apply) for i in indices
        ):
            return
        matrix_form = vectorise(expand_definitions(self.body))
        tables = [n for n in walk(matrix_form) if isinstance(n, Table) and n.is_matrix]
        if len(tables) == 1 and not self.motion.moves(tables[0]):
            label = Name(self.namer.letter(["Phi", "Psi", "B"]), tables[0].shape)
            features = Definition(label, tables[0])
            self.script.define(*shown(features), "one column for each feature")
            self.restate(replace(matrix_form, {tables[0]: Use(features)}), "in matrix form")

    def name_parts(self, always: bool = False) -> None:
        """Restate the cost in named parts, if it is long enough to need that."""
        functions = [
            n
            for n in own_nodes(self.body)
            if isinstance(n, Apply | Softmax | Cases) or exponent_of(n) is not None
        ]
        nested = any(self.motion.moves(n) and ink(n) > _LONG_FUNCTION for n in functions)
        if not always and not (nested and ink(self.body) > _ROOMY):
            return
        known = len(self.namer.definitions)
        body = self.namer.name_parts(tidy(self.body), self.motion)
        for definition in self.namer.definitions[known:]:
            self.script.define(*shown(definition))
        if len(self.namer.definitions) > known:
            self.restate(body, "in these names")

    def name_activations(self, formula: Node) -> Node:
        """The formula with a name such as p for σ(Xw). These names stay in the result."""
        for node in reversed(own_nodes(formula)):
            role = activation_role(node)
            if role and self.motion.moves(node) and node.args[0].args:
                self.namer.name(folded(node, self.namer.definitions), role)
        for definition in self.namer.definitions:
            if definition not in self._lasting:
                self._lasting.append(definition)
                self.script.define(*shown(definition))
        return folded(formula, self._lasting)

    def folded(self, node: Node, definitions: Sequence[Definition] | None = None) -> Node:
        return folded(
            node,
            [*definitions_in(self.body), *self._lasting] if definitions is None else definitions,
        )

    def differentiate(self, left: Node, body: Node, stepper: Stepper, opening: str = "") -> Node:
        """Write the lines from `left`, the derivative of `body`, to a formula with none pending."""
        line, reason = stepper.first_line(body)
        line = termwise(self.folded(line))
        self.script.start(left, line, Prose("{}, {}", opening, reason) if opening else reason)
        while advanced := stepper.advance(line):
            line = termwise(self.folded(advanced[0]))
            self.script.then(line, advanced[1])
        return line

    def conclude(
        self, node: Node, frame: Frame = lambda node: node, to_matrices: bool = True
    ) -> Node:
        """Write out the names that were introduced, and use matrices where they read better."""
        introduced = [d for d in self.namer.definitions if d not in self._lasting]
        plain = tidy(expand_definitions(node, keep=lambda d: d not in introduced))
        if to_matrices and any(isinstance(n, Sum | Table) for n in walk(plain)):
            matrix_form = vectorise(plain)
            if _reads_better(matrix_form, plain):
                self.script.then(frame(matrix_form), stacking_reason(plain))
                plain = node = matrix_form
        if plain is not node:
            used = [d.label for d in definitions_in(node) if d in introduced]
            self.script.then(frame(plain), Prose("write out {}", Prose.listing(used)))
        result = _without_leading_minus(self.script.simplify(plain, frame))
        self.script.amend(frame(result))
        self.script.require(invertibility(result))
        return result


def termwise(line: Node) -> Node:
    """Tidy each term, and leave collecting them for a line of its own."""
    return spread(plus(*map(tidy, terms_of(line))), line.shape)


def _without_leading_minus(node: Node) -> Node:
    """−Xᵀ(y − Xw) as Xᵀ(Xw − y), and −(a + b) as −a − b."""
    first, *others = terms_of(node)
    term = factorise(first)
    if term.number == -1 and [e for b, e in term.factors if isinstance(b, Plus)] == [1] * len(
        term.factors
    ) == [1]:
        return tidy(spread(plus(negated(term.factors[0][0]), *others), node.shape))
    turned = _turned(term.scaled(-1).node) if term.number < 0 else None
    return node if turned is None else plus(turned, *others)


def _turned(node: Node) -> Node | None:
    """−node, by turning round a difference that is a factor of it."""
    match node:
        case Plus(args=(plain, taken)) if is_negative(taken) and not is_ones(plain) and plain.free:
            return Plus(negated(taken), negated(plain))
        case Times() | Hadamard() | Quotient() | Sum() | Transpose():
            for at, arg in enumerate(
                node.args if isinstance(node, Times | Hadamard) else node.args[:1]
            ):
                if (turned := _turned(arg)) is not None:
                    return node.with_args([*node.args[:at], turned, *node.args[at + 1 :]])
    return None


def _reads_better(matrix_form: Node, indexed: Node) -> bool:
    """Matrix form wins a tie, unless it only spells Σᵢ xᵢ as Xᵀ𝟏."""
    matrix_form, indexed = simplify(matrix_form), simplify(indexed)
    totals = not indexed.is_scalar and any(is_ones(n) and n.is_column for n in walk(matrix_form))
    return effort(matrix_form) + 6 * totals <= effort(indexed) + 2


def stacking_reason(indexed: Node) -> Prose:
    """Why a sum over an index is a matrix product."""
    for node in walk(indexed):
        if isinstance(node, Row) and isinstance(node.base, Name) and not node.free <= indexed.free:
            return Prose("the {} are the rows of {}", transpose(node), node.base)
    return Prose("in matrix form")


def origin_of(count: Node, *formulas: Node) -> int:
    """Where the user starts to count along an axis of this length."""
    for part in walk(*formulas):
        if isinstance(part, Part):
            axes = (1,) if isinstance(part, Column) or part.base.is_row else (0, 1)
            for axis, origin in zip(axes, part.origins, strict=False):
                if part.base.shape[axis] is count:
                    return origin
    return 1
