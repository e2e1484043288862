"""Whether one relation holds, under every sensible reading and whatever has been assumed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from symgrad import expr as ex
from symgrad.checking.document_context import DocumentContext, Statement
from symgrad.checking.findings import Status
from symgrad.checking.readings import Pair, Reader, Reading, combinations
from symgrad.errors import ShapeError, SymgradError
from symgrad.expr import Node
from symgrad.expr import replace as swap
from symgrad.notation import Scope, Syntax
from symgrad.oracle import Comparison, compare, follows, holds


@dataclass(frozen=True)
class WrittenClaim:
    """left `sign` right, as an identity or else as a consequence of `premises`."""

    left: Sequence[Syntax]  # its parses, the usual one first
    sign: str
    right: Sequence[Syntax]
    head: Syntax | None = None  # of its chain
    premises: tuple[Statement, ...] = ()

    @property
    def statement(self) -> Statement:
        return self.left[0], self.sign, self.right[0]


@dataclass(frozen=True)
class Outcome:
    status: Status
    message: ex.Prose = ex.Prose()
    reading: Reading | None = None
    comparison: Comparison | None = None
    conditions: tuple[ex.Prose, ...] = ()
    misfit: ShapeError | None = None

    @property
    def is_assuming(self) -> bool:
        return bool(self.reading and self.reading.facts)

    @property
    def is_doubtful(self) -> bool:
        """Whether it was read and may yet be right."""
        return self.status == "not checked" and bool(
            self.comparison and not self.comparison.different
        )


class Judge:
    def __init__(self, knowledge: DocumentContext) -> None:
        self.knowledge = knowledge

    def reader(self, claim: WrittenClaim, scope: Scope | None = None) -> Reader:
        return Reader(scope or self.knowledge.scope, claim.head, self.knowledge.layout)

    def decide(self, claim: WrittenClaim) -> Outcome:
        """A claim is wrong only if it fails in every scope, parse, layout and choice of shapes."""
        outcomes = []
        for outcome in self._outcomes(claim):
            if outcome.status == "holds":
                return outcome
            outcomes.append(outcome)
        usual = outcomes[0]
        if usual.status != "wrong":
            return usual
        doubts = (o for o in outcomes if o.is_doubtful and not (claim.premises and o.is_assuming))
        if doubt := next(doubts, None):
            return doubt
        return (
            next((o for o in outcomes if o.reading and o.reading.fits), usual)
            if usual.reading
            else usual
        )

    def _outcomes(self, claim: WrittenClaim) -> Iterator[Outcome]:
        knowledge = self.knowledge
        pairs = combinations(claim.left, claim.right)
        scopes = filter(None, [knowledge.scope, knowledge.with_examples()])
        is_numeric = not claim.right[0].letters or claim.right[0].has("matrix", "list")
        for scope in list(scopes)[:: -1 if is_numeric else 1]:
            yield from self._under(claim, scope, pairs)
        for other in (knowledge.without_earlier_sections, knowledge.with_earlier_problems):
            if (found := other()) is not None:
                yield from self._under(claim, found, pairs)
        sides = [*pairs[0], *(s for left, _, right in claim.premises for s in (left, right))]
        letters = {text for side in sides for text in knowledge.scope.depends_on(side)}
        if facts := knowledge.assumed_about(letters):
            yield from self._under(claim, knowledge.scope, pairs[:1], facts)

    def _under(
        self, claim: WrittenClaim, scope: Scope, pairs: Sequence[Pair], facts: Sequence[Syntax] = ()
    ) -> Iterator[Outcome]:
        premises = [(left, right) for left, _, right in claim.premises]
        for pair in pairs:
            try:
                for reading in self.reader(claim, scope).readings([pair, *premises], facts):
                    if isinstance(reading, ShapeError):
                        is_declared = "its assumption" in str(reading)  # so not this line's fault
                        status: Status = "not checked" if is_declared else "wrong"
                        yield Outcome(status, ex.Prose("{}", str(reading)), misfit=reading)
                    else:
                        yield self._judged(claim, reading)
            except SymgradError as error:
                yield Outcome("not checked", reason_of(error))

    def _judged(self, claim: WrittenClaim, reading: Reading) -> Outcome:
        reading = replace(reading, pairs=_in_named_parts(reading.pairs))
        try:
            comparison = self._compared(claim, reading)
        except ShapeError as error:
            return Outcome("wrong", ex.Prose("{}", str(error)), misfit=error)
        outcome = Outcome("wrong", ex.Prose(), reading, comparison)
        if undefined := _undefined_label(reading, comparison.equal):
            return replace(outcome, status="not checked", message=undefined)
        if comparison.equal and reading.squared:
            message = ex.Prose(
                "it holds only if {} is square, which is not stated", reading.squared[0]
            )
            return replace(outcome, status="not checked", message=message)
        if comparison.equal:
            return replace(
                outcome, status="holds", conditions=tuple(ex.Prose("{}", f) for f in reading.facts)
            )
        if not comparison.different:
            return replace(outcome, status="not checked", message=ex.Prose("{}", comparison.reason))
        return outcome

    def _compared(self, claim: WrittenClaim, reading: Reading) -> Comparison:
        (left, right), *premises = reading.pairs
        if claim.premises:
            given = [
                ex.Relation(a, s[1], b) for (a, b), s in zip(premises, claim.premises, strict=True)
            ]
            return follows(
                given, ex.Relation(left, claim.sign, right), reading.facts, self.unknowns(reading)
            )
        if claim.sign != "=":
            return holds(ex.Relation(left, claim.sign, right), reading.facts)
        comparison = compare(left, right, reading.facts)
        if comparison.different and reading.fits and (places := decimal_places(claim.right[0])) > 1:
            rounded = holds(within(left, right, ex.Number(Fraction(1, 10**places))), reading.facts)
            return rounded if rounded.equal else comparison
        if comparison.different and _by_symmetric(left) and left.shape == right.shape:
            # Notes often differentiate as if the entries of a symmetric matrix were independent.
            symmetrised = compare(
                left, ex.Times(ex.HALF, ex.Plus(right, ex.Transpose(right))), reading.facts
            )
            return symmetrised if symmetrised.equal else comparison
        return comparison

    def unknowns(self, reading: Reading) -> list[ex.Name]:
        """What the premises are solved for."""
        premises = [side for pair in reading.pairs[1:] for side in pair]
        varied = [_whole(n.variable) for n in ex.walk(*premises) if isinstance(n, ex.Derivative)]
        solved = [_whole(left) for left, _ in reading.pairs]
        texts = self.knowledge.scope.variables
        names = [n for n in ex.names_in(*premises) if n in varied or n.text in texts or n in solved]
        return sorted(names, key=lambda name: (name not in varied, name not in solved))

    def strangers(self, claim: WrittenClaim, outcome: Outcome) -> list[str]:
        """Names on the right that nothing before ties to the left. Words may have defined them."""
        scope = self.knowledge.scope
        if outcome.reading:
            (left, right), *premises = outcome.reading.pairs
            known = ex.names_in(
                *(s for pair in premises for s in pair), outcome.reading.head or left
            )
            names = [
                n
                for n in ex.names_in(left, right)
                if n not in known and not isinstance(n, ex.Index)
            ]
            texts = [name.text for name in names if not name.assumed(ex.Trait.SIZE)]
        else:
            sides = [claim.head or claim.left[0], claim.left[0], *(s[0] for s in claim.premises)]
            letters = {text.lower() for side in sides for text in scope.depends_on(side)}
            written = {part.stem.text for part in claim.right[0].walk() if part.spelling}
            texts = sorted(n for n in written & claim.right[0].letters if n.lower() not in letters)
            texts = [
                n
                for n in texts
                if not self.knowledge.is_declared(n)
                and n not in (*scope.defined, *scope.sizes, *"Iijke")
            ]
        cost, head = scope.defined.get(scope.subject), claim.head or claim.left[0]
        familiar = {"d" + text for text in scope.variables} | self.knowledge.survey.directions
        familiar |= {p.args[1].spelling for p in claim.left[0].walk() if p.op in ("at", "limit")}
        if cost and head.op == "derivative" and head.letters <= scope.depends_on(cost.body):
            familiar |= scope.depends_on(cost.body)  # the head is one term of the cost
        return [t for t in texts if not self.knowledge.is_number(t) and t not in familiar]

    def holds_entrywise(self, claim: WrittenClaim) -> bool:
        """Whether the claim is right if vectors side by side multiply entry by entry."""
        return self._any(
            claim, [], lambda r: self._compared(replace(claim, premises=()), r).equal, True
        )

    def follows_from_slip(self, claim: WrittenClaim, belief: Pair) -> bool:
        """Whether the claim would be right if an earlier, wrong result were."""
        return self._any(claim, [belief], _is_credited)

    def _any(
        self,
        claim: WrittenClaim,
        more: list[Pair],
        test: Callable[[Reading], bool],
        entrywise: bool = False,
    ) -> bool:
        pair = claim.left[0], claim.right[0]
        try:
            readings = self.reader(claim).readings([pair, *more], entrywise=entrywise)
            return any(isinstance(reading, Reading) and test(reading) for reading in readings)
        except SymgradError:
            return False


def reason_of(error: SymgradError) -> ex.Prose:
    sentence = str(error).partition("\n")[0].rstrip(".")
    return ex.Prose(
        "{}",
        sentence
        if sentence[:2] == "I " or sentence[1:2] == " "
        else sentence[0].lower() + sentence[1:],
    )


def decimal_places(syntax: Syntax) -> int:
    numbers = (part.text for part in syntax.walk() if part.op == "number")
    return max((len(text.partition(".")[2]) for text in numbers), default=0)


def within(left: Node, right: Node, tolerance: Node) -> ex.Relation:
    return ex.Relation(ex.Apply("abs", ex.minus(left, right)), "<=", tolerance)


def _whole(node: Node) -> Node:
    return node.base if isinstance(node, ex.Part) else node


def _by_symmetric(node: Node) -> bool:
    varied = node.variable if isinstance(node, ex.Derivative) else None
    return isinstance(varied, ex.Name) and varied.is_matrix and varied.assumed(ex.Trait.SYMMETRIC)


def _in_named_parts(pairs: list[tuple[Node, Node]]) -> list[tuple[Node, Node]]:
    """∂L/∂z needs L in terms of z, although L may have been written with Wx + b."""
    sides = [side for pair in pairs for side in pair]
    varied = [n.variable for n in ex.walk(*sides) if isinstance(n, ex.Derivative)]
    for use in dict.fromkeys(v for v in varied if isinstance(v, ex.Use) and v.definition.body.args):
        changes = {use: use, use.definition.body: use}
        pairs = [(swap(left, changes), swap(right, changes)) for left, right in pairs]
    return pairs


def _undefined_label(reading: Reading, is_equal: bool) -> ex.Prose | None:
    """∂L/∂w means nothing unless L is known in terms of w."""
    for node in ex.walk(*(side for pair in reading.pairs for side in pair)):
        if isinstance(node, ex.Derivative) and isinstance(_whole(node.body), ex.Name | ex.Use):
            label, variable = _whole(node.body), _whole(node.variable)
            depends = variable in label.free or variable in ex.walk(label)
            if not depends and not is_equal:
                return ex.Prose("I do not know how {} depends on {}", label, variable)
    left, right = reading.pairs[0]
    if (
        isinstance(left, ex.Directional)
        and left.differential
        and not is_equal
        and right is not ex.ZERO
    ):
        changes = any(
            isinstance(n, ex.Directional) or n in left.moves.values() for n in ex.walk(right)
        )
        return None if changes else ex.Prose("{} seems to stand for a gradient here", left)
    return None


def _is_credited(reading: Reading) -> bool:
    (left, right), (head, believed) = reading.pairs
    if head.shape != believed.shape:
        return left is head and right.shape == believed.shape and compare(right, believed).equal
    if head in ex.walk(left, right):
        return compare(swap(left, {head: believed}), swap(right, {head: believed})).equal
    if isinstance(left, ex.Derivative) and isinstance(head, ex.Derivative | ex.Directional):
        if left.body is not head.body or right.shape != left.variable.shape:
            return False
        if isinstance(head, ex.Directional) and left.variable in head.moves:
            return compare(ex.Inner(right, head.moves[left.variable]), believed).equal
        if isinstance(head, ex.Derivative) and isinstance(head.variable, ex.Part):
            part = head.variable.with_args([right, *head.variable.indices])
            return head.variable.base is left.variable and compare(part, believed).equal
    return False
