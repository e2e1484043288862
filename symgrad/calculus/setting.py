"""What all methods share: the opening that readies the cost, and the close that shortens the result."""

from symgrad.algebra import ink, simplify, tidy, vectorise
from symgrad.algebra.terms import is_ones
from symgrad.calculus.conditions import conditions, invertibility
from symgrad.calculus.derivatives import evaluate_derivatives
from symgrad.calculus.motion import Motion
from symgrad.calculus.naming import Namer, folded, shown
from symgrad.calculus.preparation import preparations
from symgrad.calculus.script import Frame, Script
from symgrad.calculus.stepping import Stepper
from symgrad.errors import SymgradError
from symgrad.expr import (
    Apply,
    Column,
    Definition,
    Index,
    Name,
    Node,
    Part,
    Plus,
    Power,
    Prose,
    Quotient,
    Row,
    Series,
    Sum,
    Table,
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
_ONES_PENALTY = 2  # a vector of ones is short to write, but slow to read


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
        self._restating = False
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
        if not any(isinstance(n, Power | Apply) and _counts(n) for n in nodes):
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
        nested = any(
            isinstance(n, Apply | Quotient) and self.motion.moves(n) and n.args[0].args
            for n in walk(self.body)
        )
        if not always and not (nested and ink(self.body) > _ROOMY):
            return
        known = len(self.namer.definitions)
        body = self.namer.name_parts(self.body, self.motion)
        for definition in self.namer.definitions[known:]:
            self.script.define(*shown(definition))
        self.restate(body, "in these names")

    def folded(self, node: Node) -> Node:
        return folded(node, definitions_in(self.body))

    def differentiate(self, stepper: Stepper, line: Node, frame: Frame) -> Node:
        """Write the lines from a formula with pending derivatives to one without."""
        while advanced := stepper.advance(line):
            line, reason = advanced
            line = _termwise(self.folded(line))
            self.script.then(frame(line), reason)
        return line

    def conclude(
        self, node: Node, frame: Frame = lambda node: node, to_matrices: bool = True
    ) -> Node:
        """Write out the names that were introduced, and use matrices where they read better."""
        introduced = self.namer.definitions
        plain = tidy(expand_definitions(node, keep=lambda d: d not in introduced))
        if to_matrices and any(isinstance(n, Sum | Table) for n in walk(plain)):
            matrix_form = vectorise(plain)
            if _effort(simplify(matrix_form)) <= _effort(simplify(plain)) + 2:
                self.script.then(frame(matrix_form), stacking_reason(plain))
                plain = node = matrix_form
        if plain is not node:
            used = [d.label for d in definitions_in(node) if d in introduced]
            self.script.then(frame(plain), Prose("write out {}", Prose.listing(used)))
        result = self.script.simplify(plain, frame)
        self.script.require(invertibility(result))
        return result


def _counts(node: Node) -> bool:
    """Whether an index is used as a number in the node, as in xᵏ."""
    return any(
        isinstance(arg, Index) or (not isinstance(arg, Part | Series | Name) and _counts(arg))
        for arg in node.args
        if any(isinstance(name, Index) for name in arg.free)
    )


def _termwise(line: Node) -> Node:
    """Tidy each term, and leave collecting them for a line of its own."""
    if not isinstance(line, Plus):
        return tidy(line) if not _holds_like_terms(line) else line
    return spread(plus(*map(_termwise, line.args)), line.shape)


def _holds_like_terms(node: Node) -> bool:
    return any(
        isinstance(n, Plus) and len(getattr(tidy(n), "args", ())) < len(n.args) or False
        for n in node.args
    )


def _effort(node: Node) -> int:
    clumsy = sum(is_ones(n) and not n.is_row for n in walk(node)) if not node.is_scalar else 0
    return ink(node) + _ONES_PENALTY * clumsy


def stacking_reason(indexed: Node) -> Prose:
    """Why a sum over an index is a matrix product."""
    for node in walk(indexed):
        if isinstance(node, Row) and isinstance(node.base, Name):
            return Prose("the {} are the rows of {}", transpose(node), node.base)
    return Prose("write the sums as matrix products")


def origin_of(count: Node, *formulas: Node) -> int:
    """Where the user starts to count along an axis of this length."""
    for part in walk(*formulas):
        if isinstance(part, Part):
            axes = (1,) if isinstance(part, Column) or part.base.is_row else (0, 1)
            for axis, origin in zip(axes, part.origins, strict=False):
                if part.base.shape[axis] is count:
                    return origin
    return 1
