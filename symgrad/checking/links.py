"""Following chains link by link. Each is a definition, an identity, an equation, or no claim."""

import re
from dataclasses import replace

from symgrad.checking import prose
from symgrad.checking.chains import Chain, Side
from symgrad.checking.definitions import Definer
from symgrad.checking.document_context import DocumentContext
from symgrad.checking.equations import Equations
from symgrad.checking.inexact import made_exact, same_gradient
from symgrad.checking.judging import Judge, Outcome, WrittenClaim, reason_of
from symgrad.checking.lenient_readings import DOUBTS, unknown_names
from symgrad.checking.open_chain import PENDING, Cue, Formula, Ledger, Thread, is_zero
from symgrad.checking.readings import Pair, Reader
from symgrad.errors import SymgradError
from symgrad.expr import Prose
from symgrad.notation import Syntax

MAX_BELIEFS = 4  # how many earlier slips a line is tried against

_NO_CLAIM = re.compile(
    r"arg\W{0,12}(?:operatorname\W+)?(?:min|max)|\b(?:min|max|sup|inf)\s*(?:\\limits)?_|\\underset"
    r"|mathcal\s*\{?\s*N\b|Bernoulli|Poisson|Normal|Binomial|Uniform|\\Pr\b"
    r"|\\to\b(?![^{]*\})|\\mapsto|^\s*(?:\\left)?\\\{(?!\s*0\s*\\\}).*\\\}"
)
_NUMBER_SET = re.compile(r"\W*(?:math\w+\W*)?(?:R\b|ℝ)")
_PROBABILITY = re.compile(r"\s*(?:[pP]|\\mathbb\W*[PE]\W?)\s*(?:\\left)?[(\[]")
_INEXACT = ("≈", "∼", "∝", "←")
_EQUAL = ("=", ":=", "=:", "=!")


def _skips_zero(formula: Formula) -> bool:
    """Whether it writes out a pattern with dots, in which no entry 0 appears."""
    text = formula.side.text
    return bool(re.search(r"dots|\.\.\.|[…⋯]", text)) and not re.search(r"_\{?0|₀", text)


class Follower:
    def __init__(self, knowledge: DocumentContext) -> None:
        self.knowledge = knowledge
        self.judge = Judge(knowledge)
        self.ledger = Ledger(self.judge)
        self.equations = Equations(self.ledger)
        self.definer = Definer(self.ledger, self.equations)
        self.thread: Thread | None = None
        self.counts_from_zero = False  # said in words, which the shapes do not know of
        self.beliefs: list[tuple[Pair, int]] = []  # wrong results, each with the line of its slip

    def follow(self, chain: Chain, cue: Cue) -> None:
        outer, sides = self.thread, chain.sides
        if not sides[0].sign:
            head = self.formula(sides[0], is_head=True)
            self.thread, sides = Thread(head, head, cue, chain.implied), sides[1:]
            self.equations.start(self.thread)
        if (thread := self.thread) is None:
            return
        for side in sides:
            if not (side.sign == "in" and _NUMBER_SET.match(side.text)):
                self.link(thread, self.formula(side))
        if cue.is_condition or (cue.inline and not thread.results):
            self.thread = outer  # a display may go on after a formula in a sentence

    def formula(self, side: Side, is_head: bool = False) -> Formula:
        if side.passage.problem:
            return Formula(side, [], Prose("{}", side.passage.problem))
        if _NO_CLAIM.search(side.text):
            return Formula(side, [])
        try:
            return Formula(side, self.knowledge.parses(side.text, is_head))
        except SymgradError as error:
            return Formula(side, [], reason_of(error))

    def link(self, thread: Thread, right: Formula) -> None:
        sign, usable, cost = right.side.sign, True, self.knowledge.scope.subject
        if self.opens_differently(thread, right):
            return
        thread.is_new_row = right.side.passage is not thread.last.side.passage
        if sign in _INEXACT or right.is_idle or thread.last.is_idle:
            is_optimum = thread.last.is_idle and "arg" in thread.last.side.text
            if is_optimum and sign == "=" and not (right.is_idle or thread.cue.inline):
                self.ledger.leave_unchecked(thread, right, Prose("I cannot find this optimum"))
            if not thread.links and thread.head.parses and sign in ("=", "∼"):
                self.knowledge.forget(thread.head.syntax.spelling)
            thread.exact = thread.awaits_definition = False
        elif right.problem or thread.last.problem:
            self.skip(thread, right)
            usable = not thread.last.parses
        elif thread.assuming:
            self.knowledge.assume((thread.last.syntax, sign, right.syntax), thread.cue.is_passing)
        elif self.definer.takes(thread, right):
            self.judge_announced(thread, right, cost)
        else:
            usable = self.judge_link(thread, right)
        thread.links += 1
        thread.exact &= sign in _EQUAL
        thread.gap = not usable
        if usable:
            thread.last = right

    def opens_differently(self, thread: Thread, right: Formula) -> bool:
        """0 = ∇f = … goes on from ∇f, and x* = argmin f = … from x* at a stationary point."""
        if thread.links or right.side.sign not in _EQUAL or not thread.head.parses:
            return False
        if is_zero(thread.head.syntax) and right.parses and right.syntax.has(*PENDING):
            self.knowledge.turn_to(right.syntax)
            self.equations.posed.append((right.syntax, "=", thread.head.syntax))
            thread.head = thread.last = right
            return True
        label = re.escape(self.knowledge.scope.subject)
        of_cost = re.search(rf"arg.*(?:min|max).*[\s}}\\]{label}\W*\([^()]*\)$", right.side.text)
        if label and of_cost and right.is_idle:
            thread.cue = replace(thread.cue, words="at the minimum")
            self.equations.start(thread)
            return True
        return False

    def skip(self, thread: Thread, right: Formula) -> None:
        """Leave unchecked a link that cannot be read, unless it plainly claims nothing."""
        text = thread.last.side.text + right.side.text
        is_law = not thread.links and _PROBABILITY.match(text)
        is_aside = thread.cue.inline and not prose.has_derivative(text)
        if not (self.definer.takes_unreadable(thread) or is_law or is_aside):
            problem = right.problem or thread.last.problem or Prose()
            self.ledger.leave_unchecked(thread, right, problem)
            self.equations.is_lost |= thread.implied or thread.solving or not thread.links

    def judge_announced(self, thread: Thread, right: Formula, label: str) -> None:
        """After "The Hessian is", H = … is a claim as well as a definition."""
        named, scope = prose.names_derivative(thread.cue.words), self.knowledge.scope
        if not named or thread.links or thread.cue.same_display or right.syntax.has(*PENDING):
            return
        is_meant = named["verb"] or thread.head.syntax.letters & {named["name"][0]}
        if not is_meant or prose.approximates(thread.cue.words):
            return
        if label in scope.defined and label not in thread.head.syntax.letters:
            scope.subject, scope.variables = label, scope.defined[label].parameters
            left = right.syntax.over("name", text=label)
            for _ in range(1 + (named["name"] == "Hessian")):
                left = left.over("derivative", left, text="nabla")
            head = Formula(thread.head.side, [left])
            self.judge_link(Thread(head, head, Cue(), implied=False), right)

    def judge_link(self, thread: Thread, right: Formula) -> bool:
        """Returns whether the right side can stand before the next link."""
        sign = "=" if right.side.sign in _EQUAL else right.side.sign
        head = thread.head.syntax if thread.head.parses and thread.exact else thread.last.syntax
        anchor = thread.last.syntax if thread.solving else thread.anchor
        claim = WrittenClaim(thread.last.parses, sign, right.parses, anchor or head)
        if sign == "=" and (exact := made_exact(claim, self.knowledge)):
            claim, head, thread.exact = exact, exact.left[0], False
        if sign not in ("=", "in", "perp") and self.is_side_condition(thread, head):
            self.knowledge.assume(claim.statement, thread.cue.is_passing)
            return True
        outcome = self.judge.decide(claim)
        is_unread = outcome.status == "not checked" and not outcome.reading
        if is_unread and not Reader(self.knowledge.scope).can_read(claim.left[0]):
            thread.anchor = right.syntax
            if is_zero(right.syntax) and head.has(*PENDING):
                return True
        elif outcome.status != "holds" and not is_unread and self.is_equation(thread, claim, right):
            self.equations.take(thread, right, replace(claim, head=head), outcome)
            return True
        if outcome.status == "holds" and self.counts_from_zero and _skips_zero(right):
            doubt = Prose("I cannot tell whether this pattern should start at 0")
            outcome = replace(outcome, status="not checked", message=doubt)
        if outcome.status == "holds" and not thread.links:
            thread.familiar = self.knowledge.scope.depends_on(right.syntax)
        if outcome.status == "wrong":
            outcome = self.reconsidered(thread, claim, outcome)
        if outcome.status == "not checked" and self.may_set_slope(thread, claim, outcome):
            self.equations.hold_open(thread, right, claim, outcome.message)
            return True
        if outcome.status != "not checked" or head.has(*PENDING) or not thread.cue.inline:
            self.ledger.enter(thread, right, claim, outcome)
        if thread.exact and sign == "=":
            self.remember(thread, head, claim, outcome)
        return outcome.reading is not None or thread.anchor is right.syntax

    def may_set_slope(self, thread: Thread, claim: WrittenClaim, outcome: Outcome) -> bool:
        """f′(x) = 2x = 6 may be an equation to solve, or a value at a point that I have missed."""
        is_slope = thread.links and claim.head and claim.head.has(*PENDING)
        is_refuted = outcome.comparison and outcome.comparison.different
        return bool(is_slope and is_refuted) and claim.right[0].op == "number"

    def is_side_condition(self, thread: Thread, head: Syntax) -> bool:
        """An inequality is assumed, unless it is about something that has been worked out."""
        cue, is_defined = thread.cue, head.spelling in self.knowledge.scope.defined
        is_worked = thread.results or head.has(*PENDING) or is_defined
        return cue.is_condition or not is_worked or (cue.inline and cue.supposes)

    def is_equation(self, thread: Thread, claim: WrittenClaim, right: Formula) -> bool:
        """Whether a relation that is no identity was meant as a condition on its names."""
        left, scope = claim.left[0], self.knowledge.scope
        if claim.sign != "=" or right.side.sign == "=!":
            return True
        if is_zero(right.syntax):
            return thread.solving or self.is_set_to_zero(thread, claim.head or left)
        if thread.links:
            return thread.solving and not self.equations.only_rewrites(claim)
        if left.has(*PENDING):  # but for ∇f = λ∇g
            return (
                right.syntax.has("derivative")
                and "lambda" in right.syntax.letters - left.letters
                and thread.cue.seeks_stationary
            )
        if self.equations.expects(claim, thread):
            return True
        defined = self.knowledge.definition_in(left, right.syntax)
        if left.op == "call" or (defined and defined.text in scope.defined):
            return False
        mine, theirs = (self.knowledge.values_in(side) for side in (left, right.syntax))
        is_bracket = left.op in ("norm", "power", "transpose") and not left.args[0].spelling
        expands = is_bracket and theirs and theirs <= mine and not thread.cue.inline
        is_posed = thread.cue.is_condition or prose.poses(thread.cue.words)
        is_posed |= thread.cue.inline and prose.explains(thread.cue.words)
        return is_posed or not (mine and mine == theirs or expands)

    def is_set_to_zero(self, thread: Thread, head: Syntax) -> bool:
        """∇f = 0 is an equation to solve, but ∇(bᵀb) = 0 and ∇²f = 0 are claims."""
        if not head.has(*PENDING):
            return not thread.links
        if head.args and head.args[0].op == "derivative":
            return False
        defined = self.knowledge.scope.defined
        labelled = any(part.spelling in defined or part.op == "call" for part in head.walk())
        return labelled or thread.implied or thread.links > 0 or thread.cue.seeks_stationary

    def reconsidered(self, thread: Thread, claim: WrittenClaim, outcome: Outcome) -> Outcome:
        """A false link is credited if an earlier slip explains it, and doubted if I may misread."""
        for belief, line in reversed(self.beliefs[-MAX_BELIEFS:]):
            if belief not in thread.results and self.judge.follows_from_slip(claim, belief):
                thread.astray = True
                message = Prose("it follows from the slip in line {}", str(line))
                return Outcome("holds", message, outcome.reading)
        if thread.astray and claim.head and outcome.comparison and outcome.comparison.reason:
            resumed = self.judge.decide(replace(claim, left=[claim.head]))
            if resumed.status == "holds":  # after a side of the wrong shape
                thread.astray = False
                return resumed
        if prose.drops_constants(thread.cue.words) and not claim.left[0].has(*PENDING):
            slopes = same_gradient(claim, self.knowledge)
            if slopes and (loosely := self.judge.decide(slopes)).status == "holds":
                return replace(loosely, message=Prose("up to a constant"))
        for doubt in DOUBTS:
            if reason := doubt(self.judge, thread, claim, outcome):
                if doubt is unknown_names and not thread.links:
                    self.take_new_form(claim)
                return replace(outcome, status="not checked", message=reason)
        return self.equations.at_solution(claim) or outcome

    def take_new_form(self, claim: WrittenClaim) -> None:
        """The work goes on from a restatement in names that only words have introduced."""
        defined = self.knowledge.definition_in(claim.left[0], claim.right[0])
        if defined and defined.text in self.knowledge.scope.defined:
            self.knowledge.define(defined)

    def remember(self, thread: Thread, head: Syntax, claim: WrittenClaim, outcome: Outcome) -> None:
        """Keep what the chain now says of its head."""
        right, scope = claim.right[0], self.knowledge.scope
        direct = WrittenClaim([head], "=", claim.right, head)
        if outcome.status == "wrong":  # a second slip may undo the first
            thread.astray = not (thread.astray and self.judge.decide(direct).status == "holds")
        self.beliefs = [belief for belief in self.beliefs if belief[0] not in thread.results]
        thread.results.append((head, right))
        if thread.astray:
            slips = [found.line for found in self.ledger.findings if found.status == "wrong"]
            self.beliefs.append(((head, right), slips[-1] if slips else thread.head.side.line))
        if thread.solving:
            self.equations.solved(head, right)
        elif head.has(*PENDING) and not right.has(*PENDING):
            self.ledger.answer = direct
            self.equations.derived(head, right, thread.astray or thread.anchor is not None)
            self.definer.worked |= {scope.alias(p.spelling) for p in head.walk()} & {scope.subject}
        if (defined := self.knowledge.restatement(head, right)) is not None:
            self.definer.own_forms.setdefault(defined.text, right)
            if outcome.status == "holds" and not (thread.astray or outcome.conditions):
                self.knowledge.prefer_form(defined.text, right)
