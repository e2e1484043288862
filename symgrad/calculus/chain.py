"""The chain method, or back-propagation: from the cost back through its named parts."""

from collections.abc import Sequence

from symgrad.algebra import effort, factorise, simplify, take, terms_of, tidy, vectorise
from symgrad.algebra.factoring import common_factor
from symgrad.algebra.parts import is_unit
from symgrad.algebra.rules import rewritten
from symgrad.algebra.series import pick_term
from symgrad.calculus.adjoints import isolate
from symgrad.calculus.conclusion import conclude
from symgrad.calculus.derivatives import change, stand_in, symmetrised
from symgrad.calculus.directions import gradient_of
from symgrad.calculus.motion import Motion
from symgrad.calculus.naming import folded, is_function, own_nodes, shown
from symgrad.calculus.rules import function_caption
from symgrad.calculus.setting import Redefinition, Setting, termwise
from symgrad.expr import (
    ONE,
    Apply,
    Definition,
    Derivative,
    Entry,
    Index,
    Name,
    Node,
    Number,
    Part,
    Prose,
    Relation,
    Softmax,
    Sum,
    Table,
    Times,
    Use,
    definitions_in,
    equation,
    expand_definitions,
    is_matrix_product,
    is_zero,
    plus,
    substitute,
    times,
    walk,
    zeros,
)

_FEW_STAGES = 3  # with more, each stage's derivative gets a name and is not written out again

Signals = dict[Node, Node]  # for the cost and each named part, the cost's derivative by it


def _mentioned(body: Node) -> list[Node]:
    """The names and named parts that a formula mentions itself."""
    return [n for n in own_nodes(body) if isinstance(n, Use | Name) and not isinstance(n, Index)]


def _is_activation(part: Use) -> bool:
    """A fixed function of one name, as a = tanh(z). It gets no line of its own."""
    inside = _mentioned(part.definition.body)
    return (
        len(inside) == 1
        and inside[0].shape == part.shape
        and is_function(shown(part.definition)[1])
    )


def _named_parts(setting: Setting) -> list[Use]:
    """Those that depend on the variables, from the last to the first."""
    parts = [Use(d) for d in reversed(definitions_in(setting.body)) if not d.bound]
    return [part for part in parts if setting.motion.moves(part)]


def has_stages(setting: Setting) -> bool:
    """Whether the cost has named parts. One sample's cost cannot go back through all samples'."""
    parts = _named_parts(setting)
    tables = [part.definition.body for part in parts if not _is_whole(part)]
    return bool(parts) and all(setting.cost.free.isdisjoint(table.bound) for table in tables)


def open_up(setting: Setting) -> None:
    """Give the cost named parts: one set for each sample, where it sums over samples."""
    body = expand_definitions(setting.body, keep=lambda definition: not definition.bound)
    setting.restate(body, "write out the definitions")
    samples = _sample_indices(body, [*setting.variables, *filter(_is_whole, _named_parts(setting))])
    if any(isinstance(node, Sum) and node.index not in samples for node in own_nodes(body)):
        shorter = vectorise(body, keep=lambda series: series.index in samples)
        if any(isinstance(n, Part) and not isinstance(n.base, Name | Use) for n in walk(shorter)):
            shorter = vectorise(body)
        if _count_sums(shorter) < _count_sums(body) and effort(shorter) <= effort(body):
            setting.restate(shorter, "write sums as matrix products")
    setting.body = setting.redefined(setting.body, lambda d: _with_named_argument(setting, d))
    if not has_stages(setting):
        setting.name_parts(always=True)


def _with_named_argument(setting: Setting, part: Definition) -> Redefinition:
    """a = tanh(Wx + b) as z = Wx + b and a = tanh(z), since the signal that matters is at z."""
    function = shown(part)[1]
    if not isinstance(function, Apply | Softmax) or len(function.args) > 1:
        return None
    argument = function.args[0]
    if not any(map(is_matrix_product, own_nodes(argument))):
        return None
    name = setting.namer.name(argument, "argument")
    if name is argument:
        return None
    setting.script.define(name, argument)
    return _whole(Use(part), function.with_args([name])), "in these names"


def _count_sums(body: Node) -> int:
    return sum(isinstance(node, Sum) for node in own_nodes(body))


def _is_whole(part: Use) -> bool:
    return not isinstance(part.definition.body, Table)


def _sample_indices(body: Node, wholes: Sequence[Node]) -> set[Index]:
    """The indices of the outermost sums, unless they run over the parts of one of the `wholes`."""
    sums = [node for node in walk(body) if isinstance(node, Sum)]
    inner = {n for series in sums for n in walk(series.body) if isinstance(n, Sum)}
    picked = {i for n in walk(body) if isinstance(n, Part) and n.base in wholes for i in n.free}
    return {series.index for series in sums if series not in inner} - picked


class _Backward:
    """The sweep. `written` holds each signal as later lines write it, and `values` what it is."""

    def __init__(self, setting: Setting) -> None:
        self.setting, self.script = setting, setting.script
        self.parts = _named_parts(setting)
        self.cost = Use(Definition(setting.cost.definition.label, setting.body))
        self.stages_left = sum(not _is_activation(part) for part in self.parts)
        arrays = sum(not variable.is_scalar for variable in setting.variables)
        self.is_deep = self.stages_left > (_FEW_STAGES if arrays <= 2 else 1)
        self.written: Signals = {self.cost: ONE}
        self.values: Signals = self.written if self.is_deep else {self.cost: ONE}
        self.held = set(self.parts)
        self.users: dict[Node, list[Use]] = {}
        for user in (*reversed(self.parts), self.cost):
            for part in _mentioned(user.definition.body):
                self.users.setdefault(part, []).append(user)

    def _by(self, target: Node, signals: Signals) -> Node:
        """The sum, over the formulas that use the target, of their signal times their slope."""
        direction = stand_in(target)
        motion = Motion({target: direction}, self.held)
        users = self.users.get(target, [])
        shares = [isolate(change(u.definition.body, motion), direction, signals[u]) for u in users]
        whole = plus(zeros(target.shape), *shares)
        if isinstance(target, Use) and isinstance(part := shown(target.definition)[0], Part):
            whole = _part_of_signal(whole, part)
        return folded(whole, [user.definition for user in users])

    def _opening(self, target: Node, formula: Node) -> Node:
        """The first line for a target. What an activation's slope will cancel is left in view."""
        users = self.users.get(target, [])
        activated = any(user in self.held and _is_activation(user) for user in users)
        return formula if activated else termwise(formula)

    def _reason(self, target: Use) -> Prose:
        if self.users.get(target) == [self.cost]:
            return Prose("differentiate by {}", shown(target.definition)[0])
        functions = [shown(user.definition)[1] for user in self.users.get(target, [])[:1]]
        slopes = [function_caption(f) for f in functions if isinstance(f, Apply)]
        slopes += [Prose("derivative of softmax") for f in functions if isinstance(f, Softmax)]
        return Prose.listing([Prose("chain rule"), *slopes])

    def pass_through(self, activation: Use) -> None:
        for signals in (self.written,) if self.is_deep else (self.written, self.values):
            signals[activation] = _whole(activation, _gathered(self._by(activation, signals)))

    def write_stage(self, stage: Use) -> None:
        part = shown(stage.definition)[0]
        left = Derivative(self.cost, part, "partial" if part.is_scalar else "nabla")
        as_written = self._by(stage, self.written)
        formula = self._opening(stage, as_written)
        if isinstance(formula, Number):  # as for the terms of a sum: too plain for a line
            self.written[stage] = self.values[stage] = _whole(stage, formula)
        elif self.is_deep:
            text = self.setting.namer.letter([f"delta_{self.stages_left}"], stage.is_matrix)
            signal = Definition(Name(text, stage.shape), _whole(stage, simplify(formula)))
            self.script.define(shown(signal)[0], left)
            self.script.then(formula, self._reason(stage))
            self.script.simplify()
            self.written[stage] = Use(signal)
        else:
            self.script.start(left, formula, self._reason(stage))
            if (value := self._by(stage, self.values)) is not as_written:
                self.script.tidy(formula)
                self.script.then(value, "substitute")
            self.written[stage] = _whole(stage, left)
            self.values[stage] = _whole(stage, self.script.simplify())
        self.stages_left -= 1

    def write_variable(self, variable: Name) -> Relation:
        left = gradient_of(self.setting, variable)
        formula = self._opening(variable, self._by(variable, self.written))
        value = tidy(self._by(variable, self.values))
        if symmetrised(value, variable) is value:
            self.script.start(left, formula, "chain rule")
        else:
            reason = Prose(
                "chain rule; {} is symmetric, so only the symmetric part counts", variable
            )
            self.script.start(left, symmetrised(formula, variable), reason)
        if tidy(formula) is not value:
            self.script.then(symmetrised(value, variable), "substitute")
        value = self.script.simplify()
        if not self.is_deep or any(isinstance(node, Sum) for node in own_nodes(value)):
            value = conclude(self.setting, value, to_matrices=not variable.is_scalar)
        return equation(left, value)


def _whole(named: Use, formula: Node) -> Node:
    """The vector or matrix whose parts are given by the formula, for a name that has indices."""
    table = named.definition.body
    return Table(formula, *table.bound) if isinstance(table, Table) else formula


def _part_of_signal(whole: Node, part: Part) -> Node:
    """cᵢ from Σᵢ cᵢeᵢ."""
    if isinstance(whole, Sum) and isinstance(part, Entry) and part.indices == (whole.index,):
        # Read off without tidying where that is possible, so that the chain rule stays in view.
        terms = [term.args if isinstance(term, Times) else (term,) for term in terms_of(whole.body)]
        if all(is_unit(factors[-1]) and factors[-1].indices == part.indices for factors in terms):
            return plus(*(times(*factors[:-1]) for factors in terms))
    # The part's own indices are also those of the sums, so others stand in while sifting.
    spare = {i: Index(f"{i.text} spare", *i.args) for i in part.indices}
    sifted = rewritten(take(substitute(part, spare), whole), (pick_term,))
    return substitute(sifted, {new: old for old, new in spare.items()})


def _gathered(signal: Node) -> Node:
    """A signal with its constant, such as 1/m, written once."""
    if is_zero(tidy(signal)):
        return tidy(signal)
    terms = [factorise(term) for term in terms_of(signal)]
    constant = common_factor(terms).scalar.partition(lambda base: bool(base.args))[1]
    return times(constant.node, plus(*(tidy((term * constant**-1).node) for term in terms)))


def write_gradients_by_chain(setting: Setting) -> list[Relation]:
    backward = _Backward(setting)
    for part in backward.parts:
        (backward.pass_through if _is_activation(part) else backward.write_stage)(part)
    return [backward.write_variable(variable) for variable in setting.variables]
