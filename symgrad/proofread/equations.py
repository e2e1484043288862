"""Following the solution of an equation, such as ∇f = 0, from line to line."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from symgrad.expr import Prose
from symgrad.notation.syntax import Syntax
from symgrad.proofread import prose
from symgrad.proofread.judging import Claim, Judge, Outcome, Statement
from symgrad.proofread.knowledge import Knowledge

if TYPE_CHECKING:
    from symgrad.proofread.lines import Thread

PENDING = ("derivative", "directional", "differential", "limit", "prime", "slope", "integral")
MAX_EQUATIONS = 6

_SOLUTION_MARKS = ("star", "hat", "ML", "MLE", "MAP", "OLS", "LS", "opt", "min", "ridge", "ls")


class Equations:
    def __init__(self, knowledge: Knowledge, judge: Judge) -> None:
        self.knowledge, self.judge = knowledge, judge
        self.is_sought = False  # the words before this chain ask for a stationary point
        self.reset()

    def reset(self) -> None:
        self.current: Statement | None = None
        self.is_astray = False  # the current equation comes from a slip
        self.is_lost = False  # a line since then could not be read
        self.posed: list[Statement] = []  # each line of reasoning's latest equation
        self.gradients: dict[Syntax, tuple[Syntax, bool]] = {}  # as derived, and if wrongly
        self.answer: Claim | None = None

    @property
    def letters(self) -> set[str]:
        return {n for left, _, right in self.posed for n in left.letters | right.letters}

    def notice(self, head: Sequence[Syntax], words: str) -> None:
        """At the head of a chain: see which names it varies."""
        scope = self.knowledge.scope
        self.is_sought = prose.seeks_stationary(words)
        for part in head[0].walk() if head and head[0].has(*PENDING) else ():
            label = scope.alias(part.spelling) if part.spelling else ""
            if label in scope.defined and scope.defined[label].parameters and label != "sigma":
                scope.subject, scope.variables = label, scope.defined[label].parameters
        for part in head[0].walk() if head else ():
            if part.op == "derivative" and part.args[1:]:
                variable = part.args[1].args[0] if part.args[1].op == "power" else part.args[1]
                indexed = any(script.letters for script in variable.scripts)
                text = (
                    variable.stem.text
                    if indexed or variable.stem.text in scope.variables
                    else variable.spelling
                )
                if text and text not in (*scope.variables, *scope.defined):
                    scope.variables = (*scope.variables, text)

    def derived(self, head: Syntax, result: Syntax, is_astray: bool) -> None:
        if head.op in ("derivative", "prime", "call") and head.args[0].op != "derivative":
            self.gradients.pop(head, None)
            self.gradients[head] = result, is_astray
            self.answer = None

    def lose_track(self, is_equation: bool) -> None:
        self.is_lost |= is_equation and self.current is not None

    def _variable(self, text: str) -> str | None:
        """The variable that x, x* or θ̂ is a value of."""
        scope = self.knowledge.scope
        bare = "_".join(part for part in text.split("_") if part not in _SOLUTION_MARKS)
        return bare if bare in scope.variables and text not in scope.defined else None

    def solves_for(self, head: Syntax) -> bool:
        """Whether head = … would give the solution of an equation that is in play."""
        named = head.spelling and (self._variable(head.spelling) or self._variable(head.stem.text))
        return bool(named and (self.current or self.gradients or self.is_sought))

    def _unmarked(self, syntax: Syntax) -> Syntax:
        if syntax.spelling and (variable := self._variable(syntax.spelling)):
            return (
                syntax if variable == syntax.spelling else self.knowledge.parses(f"`{variable}`")[0]
            )
        return syntax.with_args(*map(self._unmarked, syntax.args))

    def expects(self, claim: Claim, thread: Thread) -> bool:
        """Whether a relation that is no identity reads as a step towards a solution."""
        scope = self.knowledge.scope
        left, right = self._unmarked(claim.left[0]), self._unmarked(claim.right[0])
        if left.op == "call" or (left.spelling in scope.defined and not self.is_sought):
            return False
        letters = scope.depends_on(left) | scope.depends_on(right)
        if self.current:
            return thread.implied or bool(
                letters & {*scope.variables} or letters >= self.letters - {"I"}
            )
        return bool(
            self.is_sought or self.gradients and (thread.implied or self.solves_for(left))
        ) and bool(letters & {*scope.variables})

    def is_identity_expected(self, claim: Claim) -> bool:
        """After x = …, a side without the variable can only be a rewriting of the one before."""
        scope = self.knowledge.scope
        letters = scope.depends_on(claim.left[0]) | scope.depends_on(claim.right[0])
        return not any(self._variable(text) for text in letters) and len(self.posed) < 2

    def _stationary(self, place: Syntax, believed: bool) -> list[Statement]:
        """Each derivative that was found, set to zero; or else those of the cost."""
        zero, scope = place.over("number", text="0"), self.knowledge.scope
        if believed:
            return [
                (result if astray else head, "=", zero)
                for head, (result, astray) in self.gradients.items()
                if self._is_of_cost(head)
            ][-MAX_EQUATIONS:]
        if scope.subject not in scope.defined:
            return []
        cost = place.over("name", text=scope.subject)
        variables = (self.knowledge.parses(f"`{text}`")[0] for text in scope.variables)
        return [(place.over("derivative", cost, v, text="nabla"), "=", zero) for v in variables]

    def _is_of_cost(self, head: Syntax) -> bool:
        scope = self.knowledge.scope
        by_part = (
            head.args[1:] and head.op == "derivative" and head.args[1].stem.text in scope.defined
        )
        return not by_part and (
            scope.subject not in scope.defined or scope.subject in scope.depends_on(head)
        )

    def _premises(self, place: Syntax, thread: Thread) -> Iterator[tuple[Statement, ...]]:
        """What a line may follow from, the nearest first."""
        believed = self._stationary(place, believed=True)
        if self.current:
            yield (self.current,)
            if self.is_astray and (thread.implied or thread.cue.same_display):
                return
        yield from ((each,) for each in reversed(believed))
        yield tuple(self.posed[-MAX_EQUATIONS:])
        yield tuple(believed)
        yield tuple(self._stationary(place, believed=False))
        assumed = [a.relation for a in self.knowledge.assumptions if a.relation.text == "="]
        if assumed and self.current:
            yield (self.current, *((a.args[0], "=", a.args[1]) for a in assumed))

    def _follows(self, claim: Claim, thread: Thread) -> tuple[Claim, Outcome] | None:
        tried = []
        for premises in dict.fromkeys(filter(None, self._premises(claim.left[0], thread))):
            step = replace(claim, premises=premises, head=premises[0][0])
            tried.append((step, self.judge.decide(step)))
            if tried[-1][1].status == "holds":
                return tried[-1]
        doubtful = (pair for pair in tried if pair[1].is_doubtful)
        return next(doubtful, tried[0]) if tried else None

    def take(self, claim: Claim, thread: Thread, identity: Outcome) -> tuple[Claim, Outcome] | None:
        """Pose an equation, or check that it follows. None if it claims nothing."""
        written = claim.left[0]
        left, right = ([self._unmarked(s) for s in side] for side in (claim.left, claim.right))
        claim = replace(claim, left=left, right=right)
        if claim.sign not in ("=", "in", "perp"):
            message = identity.message or Prose("this inequality does not hold for all values")
            return claim, replace(identity, status="not checked", message=message)
        sets_gradient = not thread.solving and (claim.head or written).has(*PENDING)
        expected = (
            self.expects(claim, thread) or thread.solving or (self.current and thread.implied)
        )
        is_case = thread.cue.is_condition or (
            thread.cue.inline
            and not (
                self.is_sought
                or self.solves_for(written)
                and not thread.cue.supposes
                or thread.implied
            )
        )
        if is_case and not sets_gradient:
            relation = written.over("relation", left[0], right[0], text=claim.sign)
            self.knowledge.assume(
                relation, passing=prose.is_passing(thread.cue.words) or thread.cue.is_condition
            )
            return None
        result = None if sets_gradient else self._follows(claim, thread)
        if result and result[1].status != "holds":
            result = self._doubted(*result, thread) if expected else None
        if result is None and not sets_gradient:
            if not (thread.cue.supposes or self.is_sought):
                message = Prose("it is no identity, and I found no equation that it follows from")
                result = claim, replace(identity, status="not checked", message=message)
            elif thread.cue.supposes:
                self.knowledge.assume(
                    written.over("relation", left[0], right[0], text=claim.sign), passing=False
                )
        follows_on = (
            result is not None
            and bool(result[0].premises)
            and result[0].premises == (self.current,)
        )
        if result is None or result[1].status != "not checked" or result[1].reading:
            self._advance(claim.statement, follows_on and not self.solves_for(written))
            self.is_astray = (
                bool(result)
                and (result[1].status == "wrong" or (self.is_astray and follows_on))
                or (sets_gradient and thread.astray)
            )
        else:
            self.is_lost = True
        thread.solving = True
        self.continued(written, right[0]) if not thread.links else None
        return result

    def _advance(self, equation: Statement, replaces: bool) -> None:
        if replaces and self.current in self.posed:
            self.posed.remove(self.current)
        self.posed.append(equation)
        self.current, self.is_lost = equation, False

    def _doubted(self, step: Claim, outcome: Outcome, thread: Thread) -> tuple[Claim, Outcome]:
        if outcome.status != "wrong":
            return step, outcome
        scope = self.knowledge.scope
        known = {
            n
            for left, _, right in (*self.posed, *step.premises)
            for s in (left, right)
            for n in scope.depends_on(s)
        }
        strangers = [text for text in self.judge.strangers(step, outcome) if text not in known]
        linked = thread.implied or thread.cue.same_display or thread.solving or self.is_sought
        linked |= (
            self.current is not None
            and not thread.cue.introduces
            and bool(step.left[0].letters | step.right[0].letters)
        )
        if strangers:
            doubt = Prose("I do not know how {} relates to the other names", strangers[0])
        elif self.is_lost:
            doubt = Prose("the equation before it could not be read")
        elif not linked:
            doubt = Prose("it is no identity, and I cannot tell what it is meant to follow from")
        else:
            return step, outcome
        return step, replace(outcome, status="not checked", message=doubt)

    def continued(self, head: Syntax, value: Syntax) -> None:
        """x = value is the latest form of a solution."""
        if not self.solves_for(head):
            return
        variable, value = self._unmarked(head), self._unmarked(value)
        premises = tuple(self._stationary(head, believed=False))
        if premises and not variable.letters & value.letters - {*"ijk"}:
            self.answer = Claim([variable], "=", [value], premises[0][0], premises)

    def at_solution(self, claim: Claim) -> Outcome | None:
        """f(x) = … may be meant at the solution that has just been found."""
        if self.current is None:
            return None
        left, right = ([self._unmarked(s) for s in side] for side in (claim.left, claim.right))
        step = Claim(left, claim.sign, right, claim.head, tuple(self.posed[-MAX_EQUATIONS:]))
        outcome = self.judge.decide(step)
        return (
            replace(outcome, message=Prose("at the solution"))
            if outcome.status == "holds"
            else None
        )
