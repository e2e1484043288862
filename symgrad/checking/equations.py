"""Following the solution of an equation, such as ∇f = 0, from line to line."""

from collections.abc import Iterator
from dataclasses import replace

from symgrad.checking import prose
from symgrad.checking.document_context import Statement
from symgrad.checking.judging import Outcome, WrittenClaim
from symgrad.checking.open_chain import PENDING, Formula, Ledger, Thread
from symgrad.expr import Prose
from symgrad.notation import Syntax

MAX_EQUATIONS = 6  # that one line may follow from

_SOLUTION_MARKS = ("star", "hat", "ML", "MLE", "MAP", "OLS", "LS", "opt", "min", "ridge", "ls")

Judged = tuple[WrittenClaim, Outcome]


class Equations:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.judge, self.knowledge = ledger, ledger.judge, ledger.judge.knowledge
        self.is_sought = False  # the words before this chain ask for a stationary point
        self.reset()

    def reset(self) -> None:
        self.posed: list[Statement] = []  # the latest equation of each line of reasoning
        self.is_astray = False  # the current equation comes from a slip
        self.is_lost = False  # a line since then could not be read
        self.gradients: dict[Syntax, Syntax] = {}  # each head, and what stands for it when set to 0

    @property
    def current(self) -> Statement | None:
        return self.posed[-1] if self.posed else None

    @property
    def letters(self) -> set[str]:
        return {letter for left, _, right in self.posed for letter in left.letters | right.letters}

    def start(self, thread: Thread) -> None:
        self.is_sought = thread.cue.seeks_stationary
        if thread.head.parses and thread.head.syntax.has(*PENDING):
            self.knowledge.turn_to(thread.head.syntax)

    def derived(self, head: Syntax, result: Syntax, is_unproved: bool) -> None:
        """Later lines follow from a gradient as the writer has it, right or wrong."""
        if head.op in ("derivative", "prime", "call") and head.args[0].op != "derivative":
            self.gradients.pop(head, None)
            self.gradients[head] = result if is_unproved else head

    def _variable(self, text: str) -> str | None:
        """The variable that x, x* or θ̂ is a value of."""
        scope = self.knowledge.scope
        parts = text.split("_")
        marks = (*_SOLUTION_MARKS, "lambda") if "hat" in parts[1:] else _SOLUTION_MARKS
        bare = "_".join([parts[0], *(part for part in parts[1:] if part not in marks)])
        return bare if bare in scope.variables and text not in scope.defined else None

    def _unmarked(self, syntax: Syntax) -> Syntax:
        if syntax.spelling and (variable := self._variable(syntax.spelling)):
            return syntax if variable == syntax.spelling else syntax.over("name", text=variable)
        return syntax.with_args(*map(self._unmarked, syntax.args))

    def _in_variables(self, claim: WrittenClaim) -> WrittenClaim:
        left, right = ([*map(self._unmarked, side)] for side in (claim.left, claim.right))
        return replace(claim, left=left, right=right)

    def solves_for(self, head: Syntax) -> bool:
        """Whether head = … would give the solution of an equation that is in play."""
        named = head.spelling and (self._variable(head.spelling) or self._variable(head.stem.text))
        return bool(named and (self.posed or self.gradients or self.is_sought))

    def expects(self, claim: WrittenClaim, thread: Thread) -> bool:
        """Whether a relation that is no identity reads as a step towards a solution."""
        scope = self.knowledge.scope
        left, _, right = self._in_variables(claim).statement
        if left.op == "call":
            return bool(self.posed) and left != claim.left[0]  # f(x*) is a value at the solution
        if left.spelling in scope.defined and not self.is_sought:
            return False
        letters = scope.depends_on(left) | scope.depends_on(right)
        has_variable = not letters.isdisjoint(scope.variables)
        if self.posed:
            return thread.implied or has_variable or letters >= self.letters - {"I"}
        is_next = bool(self.gradients) and (thread.implied or self.solves_for(left))
        return has_variable and (self.is_sought or is_next)

    def only_rewrites(self, claim: WrittenClaim) -> bool:
        """After x = …, a side without the variable can only be another form of the one before."""
        sides = claim.left[0], claim.right[0]
        letters = {text for side in sides for text in self.knowledge.scope.depends_on(side)}
        return not any(map(self._variable, letters))

    def _as_derived(self, zero: Syntax) -> list[Statement]:
        scope, found = self.knowledge.scope, []
        for head, gradient in self.gradients.items():
            by_part = head.op == "derivative" and head.args[-1].stem.text in scope.defined
            of_cost = scope.subject not in scope.defined or scope.subject in scope.depends_on(head)
            found += [(gradient, "=", zero)] if of_cost and not (by_part and head.args[1:]) else []
        return found[-MAX_EQUATIONS:]

    def _stationary(self, place: Syntax) -> tuple[Statement, ...]:
        """The cost's true gradient is zero."""
        scope, zero = self.knowledge.scope, place.over("number", text="0")
        cost = place.over("name", text=scope.subject)
        variables = scope.variables if scope.subject in scope.defined else ()
        return tuple(
            (place.over("derivative", cost, place.over("name", text=text), text="nabla"), "=", zero)
            for text in variables
        )

    def _premises(self, place: Syntax, thread: Thread) -> Iterator[tuple[Statement, ...]]:
        """What a line may follow from, the nearest first."""
        if self.current:
            yield (self.current,)
            if self.is_astray and (thread.implied or thread.cue.same_display):
                return
        derived = self._as_derived(place.over("number", text="0"))
        yield from ((each,) for each in reversed(derived))
        yield tuple(self.posed[-MAX_EQUATIONS:])
        yield tuple(derived)
        yield self._stationary(place)
        stated = (a.statement for a in self.knowledge.assumptions if a.statement[1] == "=")
        assumed = [(self._unmarked(left), "=", self._unmarked(right)) for left, _, right in stated]
        if self.current:
            yield (self.current, *assumed)

    def _follows(self, claim: WrittenClaim, thread: Thread) -> Judged | None:
        tried: dict[tuple[Statement, ...], Judged] = {}
        for premises in dict.fromkeys(filter(None, self._premises(claim.left[0], thread))):
            step = replace(claim, premises=premises, head=premises[0][0])
            tried[premises] = step, self.judge.decide(step)
            if tried[premises][1].status == "holds":
                return tried[premises]
        nearest = min(tried.values(), key=lambda judged: self._lacks(judged[0]), default=None)
        truth = tried.get(self._stationary(claim.left[0]))
        if nearest and truth and nearest[1].status == truth[1].status == "wrong":
            return nearest  # it is false at the true solution too, so no other premise can help
        if nearest and thread.implied and self._rearranges(claim):
            return nearest
        return next((judged for judged in tried.values() if judged[1].is_doubtful), nearest)

    def _rearranges(self, claim: WrittenClaim) -> bool:
        """Whether it has just the names of the current equation, and so draws on no other."""
        left, _, right = self.current or claim.statement
        return left.letters | right.letters == claim.left[0].letters | claim.right[0].letters

    def _lacks(self, step: WrittenClaim) -> bool:
        """Whether the step has a name that its premises do not."""
        values_in = self.knowledge.values_in
        known = {
            text for left, _, right in step.premises for text in values_in(left) | values_in(right)
        }
        return not values_in(step.left[0]) | values_in(step.right[0]) <= known

    def take(self, thread: Thread, right: Formula, claim: WrittenClaim, identity: Outcome) -> None:
        """Pose a relation that is no identity, assume it, or check that it follows."""
        stated, written = claim.statement, claim.left[0]
        claim, cue = self._in_variables(claim), thread.cue
        if claim.sign not in ("=", "in", "perp"):
            reason = identity.message or Prose("this inequality does not hold for all values")
            self.ledger.leave_unchecked(thread, right, reason)
            return
        is_found = not cue.supposes or prose.locates(cue.words)
        is_step = self.is_sought or thread.implied or (self.solves_for(written) and is_found)
        if not thread.solving and (claim.head or written).has(*PENDING):
            if written.has(*PENDING) and not (is_step or cue.inline or right.side.sign == "=!"):
                self.ledger.close()
                reason = Prose("it is no identity, and nothing shows that it is to be solved")
                self.ledger.hold_open(thread, right, reason)
            self.posed.append(claim.statement)
            self.is_astray, self.is_lost = thread.astray, False
        elif self._takes_root(thread, right, claim):
            return
        elif cue.is_condition or (cue.inline and not is_step):
            self.knowledge.assume(stated, cue.is_passing)
            thread.assuming = True
            return
        else:
            self._take_step(thread, right, claim)
        thread.solving = True
        if not thread.links:
            self.solved(written, claim.right[0])

    def hold_open(self, thread: Thread, right: Formula, claim: WrittenClaim, reason: Prose) -> None:
        self.ledger.hold_open(thread, right, reason)
        self.posed.append(claim.statement)

    def _takes_root(self, thread: Thread, right: Formula, claim: WrittenClaim) -> bool:
        """In x = 0 or x = 1 neither follows from the equation, but each must solve it."""
        words = thread.cue.words
        is_one_of = prose.offers_choice(words) or prose.locates(words)
        is_root = is_one_of and self.solves_for(claim.left[0]) and not claim.right[0].letters
        if not (is_root or prose.offers_choice(right.side.passage.text)):
            return False
        zero = claim.left[0].over("number", text="0")
        for left, sign, other in self.posed[-1:] or self._as_derived(zero)[-1:]:
            outcome = self.judge.decide(
                WrittenClaim([left], sign, [other], left, (claim.statement,))
            )
            if outcome.status == "holds":
                self.ledger.close()
                self.ledger.enter(thread, right, None, Outcome("holds", Prose("it is a solution")))
                return True
        return False

    def _take_step(self, thread: Thread, right: Formula, claim: WrittenClaim) -> None:
        judged = self._follows(claim, thread)
        is_first = judged is None or not self.knowledge.scope.subject
        if judged and judged[1].status != "holds":
            as_written = replace(claim, left=thread.last.parses)
            is_expected = self.expects(as_written, thread) or thread.solving
            judged = self._doubted(*judged, thread) if is_expected else None
        if judged:
            self.ledger.close()
            self.ledger.enter(thread, right, *judged)
        elif thread.cue.supposes and not prose.locates(thread.cue.words):
            self.knowledge.assume(claim.statement, passing=False)
        elif not self.is_sought:
            reason = Prose("it is no identity, and I found no equation that it follows from")
            (self.ledger.hold_open if is_first else self.ledger.leave_unchecked)(
                thread, right, reason
            )
        if judged and not judged[1].reading:
            self.is_lost = True
            return
        goes_on = judged is not None and judged[0].premises == (self.current,)
        if goes_on and not self.solves_for(claim.left[0]):
            self.posed.pop()
        self.posed.append(claim.statement)
        is_wrong = judged is not None and judged[1].status == "wrong"
        self.is_astray, self.is_lost = is_wrong or (self.is_astray and goes_on), False
        if self.is_astray and (truth := self._stationary(claim.left[0])):
            self.ledger.answer = replace(claim, head=truth[0][0], premises=truth)

    def _doubted(self, step: WrittenClaim, outcome: Outcome, thread: Thread) -> Judged:
        if outcome.status != "wrong":
            return step, outcome
        sides = [side for left, _, right in (*self.posed, *step.premises) for side in (left, right)]
        known = {text for side in sides for text in self.knowledge.scope.depends_on(side)}
        cue = thread.cue
        is_linked = thread.implied or thread.solving or cue.same_display or self.is_sought
        is_linked |= prose.concludes(cue.words) and not self.knowledge.assumptions
        if strangers := [text for text in self.judge.strangers(step, outcome) if text not in known]:
            doubt = Prose("I do not know how {} relates to the other names", strangers[0])
        elif self.is_lost and self.posed:
            doubt = Prose("I cannot use the equation before it")
        elif not (is_linked or (self.posed and not cue.introduces)):
            doubt = Prose("it is no identity, and I cannot tell what it is meant to follow from")
        else:
            return step, outcome
        return step, replace(outcome, status="not checked", message=doubt)

    def solved(self, head: Syntax, value: Syntax) -> None:
        """head = value may be the latest form of the solution, and so the final answer."""
        variable, value = self._unmarked(head), self._unmarked(value)
        premises = self._stationary(head)
        is_explicit = variable.stem.text not in value.letters or bool(variable.scripts)
        if premises and self.solves_for(head) and is_explicit:
            self.ledger.answer = WrittenClaim([variable], "=", [value], premises[0][0], premises)

    def at_solution(self, claim: WrittenClaim) -> Outcome | None:
        """f(x) = … may be meant at the solution that has just been found."""
        if not self.posed or claim.left[0].has(*PENDING):
            return None
        step = replace(self._in_variables(claim), premises=tuple(self.posed[-MAX_EQUATIONS:]))
        outcome = replace(self.judge.decide(step), message=Prose("at the solution"))
        return outcome if outcome.status == "holds" else None
