"""The chain method, or back-propagation: from the cost back through its named parts."""

from collections.abc import Sequence

from symgrad.algebra import ink, simplify, take, tidy, vectorise
from symgrad.algebra.factoring import pick_term
from symgrad.algebra.rules import rewritten
from symgrad.calculus.adjoints import isolate
from symgrad.calculus.derivatives import change, stand_in, symmetrised
from symgrad.calculus.directions import gradient_of
from symgrad.calculus.motion import Motion
from symgrad.calculus.naming import shown
from symgrad.calculus.setting import Setting
from symgrad.expr import (
    ONE,
    Definition,
    Derivative,
    Index,
    Name,
    Node,
    Part,
    Relation,
    Sum,
    Table,
    Use,
    definitions_in,
    equation,
    expand_definitions,
    plus,
    substitute,
    unfold,
    walk,
    zeros,
)

_FEW_STAGES = 3  # with more, each stage's derivative gets a name and is not written out again


def _own_parts(body: Node) -> list[Node]:
    """The names and named parts that a formula mentions itself."""
    found, stack, seen = [], [body], set()
    while stack:
        node = stack.pop()
        if node not in seen and not isinstance(node, Index):
            seen.add(node)
            if isinstance(node, Use | Name):
                found.append(node)
            else:
                stack += node.args
    return found


def _is_activation(definition: Definition) -> bool:
    """A fixed function of one named part, as a = tanh(z). The chain rule runs straight through."""
    parts = _own_parts(definition.body)
    return (
        len(parts) == 1
        and isinstance(parts[0], Use)
        and not isinstance(shown(definition)[1], Sum)
        and parts[0].shape == definition.shape
    )


def stages_of(setting: Setting) -> list[Use]:
    """The named parts that depend on the variables, from the last to the first."""
    named = [d for d in definitions_in(setting.body) if not d.bound and not _is_activation(d)]
    return [Use(d) for d in reversed(named) if setting.motion.moves(Use(d))]


def open_up(setting: Setting) -> None:
    """Give the cost named parts: one set for each sample, where it sums over samples."""
    body = expand_definitions(setting.body, keep=lambda definition: not definition.bound)
    setting.restate(body, "write out the definitions")
    over_samples = _outer_sums(body, setting.variables)
    if any(isinstance(node, Sum) and node.index not in over_samples for node in walk(body)):
        shorter = vectorise(body, keep=lambda series: series.index in over_samples)
        if sum(isinstance(n, Sum) for n in walk(shorter)) < sum(
            isinstance(n, Sum) for n in walk(body)
        ):
            setting.restate(shorter, "write the inner sums as matrix products")
    if not stages_of(setting):
        setting.name_parts(always=True)


def _outer_sums(body: Node, variables: Sequence[Name]) -> set[Index]:
    sums = [node for node in walk(body) if isinstance(node, Sum)]
    inner = {n for series in sums for n in walk(series.body) if isinstance(n, Sum)}
    picked = {i for n in walk(body) if isinstance(n, Part) and n.base in variables for i in n.free}
    return {series.index for series in sums if series not in inner} - picked


class _Backward:
    """The derivative of the cost by each stage, in the order in which they are found."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.stages = stages_of(setting)
        self.cost = Use(Definition(setting.cost.definition.label, setting.body))
        arrays = sum(not variable.is_scalar for variable in setting.variables)
        self.is_deep = len(self.stages) > _FEW_STAGES or (arrays > 2 and len(self.stages) > 1)
        self.signals: dict[Node, Node] = {self.cost: ONE}  # how each one found so far is written
        self.values: dict[Node, Node] = {}  # and what that stands for
        self.users: dict[Node, list[Use]] = {}
        for user in (self.cost, *self.stages):
            for part in self._reached(user.definition.body):
                self.users.setdefault(part, []).append(user)

    def _reached(self, body: Node) -> list[Node]:
        found = []
        for part in _own_parts(body):
            through = isinstance(part, Use) and part not in self.stages
            found += self._reached(unfold(part)) if through else [part]
        return list(dict.fromkeys(found))

    def _by(self, target: Node, signals: dict[Node, Node]) -> Node:
        """The sum, over the formulas that use the target, of their signal times their slope."""
        direction = stand_in(target)
        motion = Motion({target: direction}, held=set(self.stages))
        shares = [
            isolate(change(user.definition.body, motion), direction, signals[user])
            for user in self.users.get(target, ())
        ]
        return self.setting.folded(plus(zeros(target.shape), *shares))

    def _by_stage(self, stage: Use, signals: dict[Node, Node]) -> Node:
        part = shown(stage.definition)[0]
        whole = self._by(stage, signals)
        if not isinstance(part, Part):
            return whole
        # The part's own indices are also those of the sums, so others stand in while sifting.
        spare = {i: Index(f"{i.text} spare", *i.args) for i in part.indices}
        sifted = rewritten(take(substitute(part, spare), whole), (pick_term,))
        return self.setting.folded(substitute(sifted, {new: old for old, new in spare.items()}))

    def write_stage(self, stage: Use, number: int) -> None:
        script = self.setting.script
        part = shown(stage.definition)[0]
        left = Derivative(self.cost, part, "partial" if part.is_scalar else "nabla")
        formula = self._by_stage(stage, self.signals)
        reason = (
            "chain rule"
            if self.users.get(stage) != [self.cost] or ink(formula) > 8
            else "differentiate"
        )
        if self.is_deep:
            formula = simplify(formula)
            label = self.setting.namer.letter([f"delta_{number}"], capital=stage.is_matrix)
            signal = Definition(Name(label, stage.shape), _whole(part, formula))
            script.define(shown(signal)[0], left)
            script.then(formula, reason)
            self.signals[stage] = self.values[stage] = Use(signal)
            return
        script.start(left, formula, reason)
        formula = script.simplify()
        if self.users[stage] != [self.cost]:
            script.then(
                self._by_stage(stage, {self.cost: ONE, **self.values}), "put in the line above"
            )
            formula = script.simplify()
        self.signals[stage], self.values[stage] = _whole(part, left), _whole(part, formula)

    def write_variable(self, variable: Name) -> Relation:
        script = self.setting.script
        left = gradient_of(self.setting, variable)
        formula = symmetrised(tidy(self._by(variable, self.signals)), variable)
        script.start(left, formula, "chain rule")
        if not self.is_deep:
            formula = symmetrised(
                tidy(self._by(variable, {self.cost: ONE, **self.values})), variable
            )
            script.then(formula, "put in the derivatives found")
        formula = script.simplify()
        if self.is_deep and not any(isinstance(node, Sum) for node in walk(formula)):
            return equation(left, formula)
        return equation(left, self.setting.conclude(formula, to_matrices=not variable.is_scalar))


def _whole(part: Node, formula: Node) -> Node:
    return Table(formula, *part.indices) if isinstance(part, Part) else formula


def write_gradients_by_chain(setting: Setting) -> list[Relation]:
    backward = _Backward(setting)
    for at, stage in enumerate(backward.stages):
        backward.write_stage(stage, len(backward.stages) - at)
    return [backward.write_variable(variable) for variable in setting.variables]
