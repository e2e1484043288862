"""What each link of a chain is: a definition, an identity, an equation, or no claim at all."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from symgrad.errors import ShapeError, SymgradError
from symgrad.expr import Derivative, Node, Prose, Use
from symgrad.notation.declarations import Defined
from symgrad.notation.inference.survey import Survey
from symgrad.notation.syntax import Syntax
from symgrad.proofread import prose
from symgrad.proofread.chains import Chain, Side
from symgrad.proofread.equations import PENDING, Equations
from symgrad.proofread.findings import Finding
from symgrad.proofread.judging import Claim, Judge, Outcome, reason_of
from symgrad.proofread.knowledge import COSTS, Knowledge
from symgrad.proofread.readings import Pair, Reader
from symgrad.proofread.verdicts import finding_for

MAX_BELIEFS = 4

_NO_CLAIM = re.compile(
    r"arg\W{0,12}(?:operatorname\W+)?(?:min|max)|\\(?:min|max|sup|inf)\s*(?:\\limits)?_|\b(?:min|max)_"
    r"|\\underset|mathcal\s*\{?\s*N\b|Bernoulli|Poisson|Normal|Binomial|Uniform|\\Pr\b"
    r"|\\to\b(?![^{]*\})|\\mapsto|^\s*(?:\\left)?\\\{.*\\\}"
)
_INEXACT = ("≈", "∼", "∝", "←")


@dataclass(frozen=True)
class Cue:
    """What the words before a chain say about it."""

    words: str = ""
    inline: bool = False
    is_condition: bool = False
    same_display: bool = False  # as the chain before

    @property
    def introduces(self) -> bool:
        return self.is_condition or (
            prose.introduces(self.words) and not prose.rewrites(self.words)
        )

    @property
    def supposes(self) -> bool:
        return self.is_condition or prose.supposes(self.words)


@dataclass
class Formula:
    side: Side
    parses: list[Syntax]
    problem: Prose | None = None  # why it cannot be read

    @property
    def syntax(self) -> Syntax:
        return self.parses[0]


@dataclass
class Thread:
    """The chain that is being followed."""

    head: Formula
    last: Formula  # the last side that could be read
    cue: Cue
    implied: bool
    links: int = 0
    anchor: Syntax | None = None  # settles the shapes, if the head cannot be read
    gap: bool = False  # a side after `last` could not be used
    exact: bool = True  # every sign so far is =
    solving: bool = False  # it is an equation, not an identity
    astray: bool = False  # `last` is not equal to the head
    label: str = ""  # the definition that it restates
    awaited: Formula | None = None  # a head whose definition has not been readable yet
    results: list[Pair] = field(default_factory=list)


class Follower:
    """Follows the chains of a document in order."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self.judge = Judge(knowledge)
        self.equations = Equations(knowledge, self.judge)
        self.findings: list[Finding] = []
        self.thread: Thread | None = None
        self.beliefs: list[tuple[Pair, int]] = []  # wrong results, and their lines
        self.answer: Claim | None = None
        self.worked: set[str] = set()  # the labels that have been differentiated
        self.restated: dict[str, Syntax] = {}  # what the document itself gave for each label

    def follow(self, chain: Chain, cue: Cue) -> None:
        sides = chain.sides
        outer = self.thread
        if not sides[0].sign:
            head = self.formula(sides[0], is_head=True)
            self.thread, sides = Thread(head, head, cue, chain.implied), sides[1:]
            self.equations.notice(head.parses, cue.words)
        elif self.thread is None:
            return
        for side in sides:
            self.link(self.thread, self.formula(side), is_last=side is sides[-1])
        if cue.is_condition or (cue.inline and not (sides and self.thread.results)):
            self.thread = outer

    def formula(self, side: Side, is_head: bool = False) -> Formula:
        if side.passage.problem:
            return Formula(side, [], Prose("{}", side.passage.problem))
        if _NO_CLAIM.search(side.text) or (
            side.sign == "in" and re.match(r"\W*(math\w+\W*)?[Rℝ]\b", side.text)
        ):
            return Formula(side, [])
        try:
            return Formula(side, self.knowledge.parses(side.text, is_head))
        except SymgradError as error:
            return Formula(side, [], reason_of(error))

    def report(self, thread: Thread, right: Formula, claim: Claim | None, outcome: Outcome) -> None:
        left = thread.last.side.text if not thread.links else ""
        source = " ".join(f"{left} {right.side.sign} {right.side.text}".split())
        if outcome.status == "wrong" and prose.doubts(thread.cue.words):
            outcome = Outcome("not checked", Prose("the text itself seems to doubt this line"))
        self.findings.append(finding_for(self.judge, claim, outcome, right.side, source))

    def link(self, thread: Thread, right: Formula, is_last: bool) -> None:
        sign = right.side.sign
        if sign == "in" and not (right.parses or right.problem):
            return
        usable = True
        if sign in _INEXACT or not (right.parses or right.problem):
            thread.exact, thread.awaited = False, None
            if not thread.links and thread.head.parses and sign != "≈":
                self.knowledge.forget(thread.head.syntax.spelling)
        elif not thread.last.parses and not thread.last.problem:
            thread.exact = False
        elif right.problem or not thread.last.parses:
            usable = self.unreadable(thread, right)
        elif not (self.defines(thread, right) or self.names_last(thread, right)):
            usable = self.claims(thread, right, is_last)
        thread.links += 1
        thread.exact &= sign in ("=", ":=", "=:")
        thread.gap = not usable
        if usable:
            thread.last = right

    def unreadable(self, thread: Thread, right: Formula) -> bool:
        """A definition that cannot be read claims nothing, but anything else is left unchecked."""
        head, knowledge = thread.head, self.knowledge
        defined = (
            head.parses and not thread.links and knowledge.definition_in(head.syntax, head.syntax)
        )
        if defined and (
            defined.text not in knowledge.scope.defined or self.starts_anew(thread, defined)
        ):
            if not self.equations.solves_for(head.syntax):
                knowledge.forget(defined.text)
                thread.awaited = head
                return False
        text = thread.last.side.text + right.side.text
        is_law = not thread.links and re.match(
            r"\s*(?:[pP]|\\mathbb\W*[PE]\W?)\s*(?:\\left)?[(\[]", text
        )
        if not is_law and (not thread.cue.inline or re.search(r"nabla|partial|∇|∂", text)):
            problem = right.problem or thread.last.problem or Prose()
            self.report(thread, right, None, Outcome("not checked", problem))
            self.equations.lose_track(thread.implied or thread.solving or not thread.links)
        return not thread.last.parses

    # Definitions

    def defines(self, thread: Thread, right: Formula) -> bool:
        """Take the link as a definition or an update, if that is what it is."""
        head = thread.awaited or (thread.head if not thread.links else None)
        sign, knowledge = right.side.sign, self.knowledge
        if head is None or sign not in ("=", ":="):
            return False
        defined = knowledge.definition_in(head.syntax, right.syntax)
        if defined is None:
            return sign == ":=" or _is_update(head.syntax, right.syntax)
        if _is_update(head.syntax, right.syntax) and not (defined.parameters or thread.implied):
            if sign == ":=" or defined.text not in knowledge.scope.defined:
                thread.exact = False
                return True
        if self.is_example(thread, defined):
            knowledge.examples[defined.text] = defined
            return True
        if sign == "=" and not thread.awaited and not self.is_definition(thread, defined, right):
            return False
        if thread.awaited and thread.links > 1 or thread.awaited and not thread.cue.inline:
            self.report(
                thread,
                right,
                None,
                Outcome("not checked", Prose("the side before it could not be read")),
            )
        self.define(thread, defined, right)
        return True

    def is_example(self, thread: Thread, defined: Defined) -> bool:
        """Whether it gives numbers for a name that the formulas so far leave general."""
        knowledge, scope = self.knowledge, self.knowledge.scope
        if defined.body.letters or defined.parameters or not knowledge.is_in_use(defined.text):
            return False
        if self.equations.solves_for(defined.head) and (thread.implied or self.equations.current):
            return prose.is_point(thread.cue.words) and not thread.implied
        if defined.text not in scope.defined:
            return not defined.head.scripts or not defined.head.scripts[0].letters
        general = scope.depends_on(defined.head) - scope.defined.keys() - knowledge.examples.keys()
        return bool(general) and not knowledge.examples.keys() & scope.depends_on(defined.head)

    def is_definition(self, thread: Thread, defined: Defined, right: Formula) -> bool:
        head, scope = thread.head.syntax, self.knowledge.scope
        if self.equations.solves_for(head) and not (
            thread.cue.introduces and not thread.implied and not self.equations.is_sought
        ):
            return False
        if defined.text not in scope.defined and not (head.op == "apply" and not head.args[1:]):
            is_case = (
                not defined.parameters
                and not (head.scripts and right.syntax.has("list", "matrix"))
                and (
                    head.stem.text in scope.variables
                    or head.spelling in ("i", "j", "k", *self.knowledge.survey.indices)
                    or (
                        not right.syntax.letters
                        and (head.scripts or prose.is_passing(thread.cue.words))
                        and right.syntax.op != "matrix"
                        and right.syntax.op != "list"
                    )
                )
            )
            return not is_case and not (
                thread.implied and self.equations.current and defined.text in self.equations.letters
            )
        if head.op == "apply" and head.text not in ("sigmoid", "relu", "softmax", "softplus"):
            return False
        if not (head.op == "apply" or self.starts_anew(thread, defined)):
            return False
        outcome = self.judge.decide(Claim(thread.head.parses, "=", right.parses, head))
        if outcome.status == "holds":
            return False
        old = scope.defined.get(defined.text)
        is_done = thread.cue.inline or thread.cue.introduces
        sure = (
            old is None
            or self.knowledge.is_of_earlier_problem(defined.text)
            or (is_done and defined.text in self.worked)
        )
        if not sure and scope.depends_on(old.body) == scope.depends_on(defined.body):
            message = Prose(
                "it differs from the earlier {}, so I took it as a new definition", defined.text
            )
            self.report(thread, right, None, Outcome("not checked", message))
        return True

    def starts_anew(self, thread: Thread, defined: Defined) -> bool:
        old = self.knowledge.scope.defined.get(defined.text)
        if old and defined.parameters and len(old.parameters) != len(defined.parameters):
            return True
        is_value = old and not old.body.letters and not old.parameters
        fresh = thread.cue.introduces and not thread.cue.same_display
        is_old = self.knowledge.is_old(defined.text) and not prose.rewrites(thread.cue.words)
        is_done = defined.text in self.worked and not (
            thread.cue.same_display
            or thread.implied
            or prose.rewrites(thread.cue.words)
            or self.equations.current
        )
        return bool(fresh or is_value or is_old or is_done)

    def define(self, thread: Thread, defined: Defined, right: Formula) -> None:
        knowledge = self.knowledge
        knowledge.define(defined)
        thread.awaited, thread.label = None, defined.text
        self.restated[defined.text] = defined.body
        self.worked.discard(defined.text)
        if defined.text == knowledge.scope.subject:
            self.equations.reset()
            self.beliefs.clear()
        if defined.text not in knowledge.scope.defined:
            thread.label = ""
            return
        thread.head = self.formula(thread.head.side, is_head=True)  # its label is now a function
        label = thread.head.syntax.over("name", text=defined.text)
        try:
            readings = list(_until_one_fits(Reader(knowledge.scope).readings([(label, label)])))
        except SymgradError:
            knowledge.forget(defined.text)
            thread.awaited, thread.label = thread.head, ""
            return
        if isinstance(misfit := readings[-1], ShapeError):
            letters = {
                p.stem.text for p in defined.body.walk() if p.op == "name"
            } & defined.body.letters
            stated = all(
                knowledge.is_declared(n) or knowledge.is_declared(n.upper())
                for n in letters - {"I"}
            )
            stated &= not any(map(knowledge.is_stale, letters))
            claim = Claim([defined.body], "=", [defined.body])
            status = "wrong" if stated and not self.judge.holds_entrywise(claim) else "not checked"
            if status == "wrong" or not any(map(knowledge.is_stale, letters)):
                self.report(
                    thread,
                    right,
                    None,
                    Outcome(status, Prose("{}", str(readings[0])), misfit=misfit),
                )
                knowledge.forget(defined.text)
                thread.label = ""
            else:
                for letter in filter(knowledge.is_stale, letters):
                    knowledge.scope.declared.pop(letter, None)

    def names_last(self, thread: Thread, right: Formula) -> bool:
        """… = r gives the side before a name, if r is new."""
        knowledge, name = self.knowledge, right.syntax
        defined = knowledge.definition_in(name, thread.last.syntax)
        if not defined or (right.side.sign != "=:" and not (thread.links and name.spelling)):
            return False
        seen = knowledge.scope.depends_on(thread.head.syntax) if thread.head.parses else set()
        seen |= knowledge.scope.depends_on(thread.last.syntax)
        is_new = defined.text not in knowledge.scope and name.stem.text not in {
            *seen,
            "I",
            *(n.lower() for n in seen),
        }
        if right.side.sign == "=:" or (
            is_new and not thread.solving and right.side.sign in ("=", ":=")
        ):
            knowledge.define(defined)
            return True
        return False

    # Claims

    def claims(self, thread: Thread, right: Formula, is_last: bool) -> bool:
        """Judge the link. Returns whether its right side can stand before the next link."""
        sign = {":=": "=", "=:": "=", "=!": "="}.get(right.side.sign, right.side.sign)
        head = thread.head.syntax if thread.head.parses and thread.exact else thread.last.syntax
        claim = Claim(thread.last.parses, sign, right.parses, head)
        if sign not in ("=", "in", "perp") and self.is_side_condition(thread, claim):
            passing = thread.cue.is_condition or prose.is_passing(thread.cue.words)
            self.knowledge.assume(
                head.over("relation", claim.left[0], right.syntax, text=sign), passing
            )
            return True
        outcome = self.judge.decide(replace(claim, head=thread.anchor or head))
        if (
            outcome.status == "not checked"
            and not outcome.reading
            and not self.can_read(claim.left[0])
        ):
            if not (_is_zero(right.syntax) and head.has(*PENDING)) and (
                not thread.cue.inline or head.has(*PENDING)
            ):
                self.report(thread, right, claim, outcome)
            thread.anchor = right.syntax
            self.remember(thread, claim, outcome)
            return True
        if outcome.status != "holds" and self.is_equation(thread, claim, outcome, right):
            solved = self.equations.take(claim, thread, outcome)
            if solved is not None:
                self.report(thread, right, *solved)
                self.answer = self.equations.answer or self.answer
            return True
        if outcome.status == "wrong":
            outcome = self.excused(thread, replace(claim, head=thread.anchor or head), outcome)
        if not (outcome.status == "not checked" and thread.cue.inline and not head.has(*PENDING)):
            self.report(thread, right, claim, outcome)
        if outcome.reading is None:
            thread.astray |= outcome.status == "wrong"
            self.remember(thread, claim, outcome)
            return False
        self.remember(thread, claim, outcome)
        return True

    def is_side_condition(self, thread: Thread, claim: Claim) -> bool:
        """An inequality is assumed, unless it is about something that has been worked out."""
        head = claim.head or claim.left[0]
        is_worked = (
            thread.results or head.has(*PENDING) or head.spelling in self.knowledge.scope.defined
        )
        return (
            thread.cue.is_condition or not is_worked or (thread.cue.inline and thread.cue.supposes)
        )

    def is_equation(self, thread: Thread, claim: Claim, outcome: Outcome, right: Formula) -> bool:
        """Whether a relation that is no identity was meant as a condition on its names."""
        left, scope = claim.left[0], self.knowledge.scope
        if outcome.status == "not checked" and not (outcome.is_false or outcome.reading):
            return False
        if claim.sign != "=" or right.side.sign == "=!":
            return True
        head = claim.head or left
        if _is_zero(claim.right[0]):
            is_gradient = head.has(*PENDING) and not (head.args and head.args[0].op == "derivative")
            labelled = any(p.spelling in scope.defined or p.op == "call" for p in head.walk())
            sought = prose.seeks_stationary(thread.cue.words) or thread.implied
            return (
                not head.has(*PENDING)
                and not thread.links
                or (is_gradient and (labelled or sought or thread.links > 0))
                or thread.solving
            )
        if thread.links:
            return thread.solving and not self.equations.is_identity_expected(claim)
        if left.has(*PENDING):
            return (
                claim.right[0].has("derivative")
                and self.equations.is_sought
                and "lambda" in claim.right[0].letters
            )
        if self.equations.expects(claim, thread):
            return True
        if (
            (found := self.knowledge.definition_in(left, claim.right[0]))
            and found.text in scope.defined
            or left.op == "call"
        ):
            return False
        mine, theirs = (
            _values(scope.depends_on(side), side, scope) for side in (left, claim.right[0])
        )
        expands = (
            left.op in ("norm", "power", "transpose")
            and not left.args[0].spelling
            and theirs
            and theirs <= mine
        )
        return (
            thread.cue.supposes
            or thread.cue.inline
            and mine != theirs
            or not (mine == theirs or expands)
        )

    def excused(self, thread: Thread, claim: Claim, outcome: Outcome) -> Outcome:
        """A false link is not the writer's fault here if an earlier slip or a gap explains it."""
        for belief, line in reversed(self.beliefs[-MAX_BELIEFS:]):
            if belief not in thread.results and self.judge.follows_from_slip(claim, belief):
                thread.astray = True
                message = Prose("it follows from the slip in line {}", str(line))
                return Outcome("holds", message, outcome.reading)
        if thread.astray and outcome.comparison and outcome.comparison.reason and claim.head:
            resumed = self.judge.decide(replace(claim, left=[claim.head]))
            if resumed.status == "holds":  # after a side of the wrong shape
                thread.astray = False
                return resumed
        doubt = None
        if strangers := self.judge.strangers(claim, outcome):
            doubt = Prose("I do not know how {} relates to the other names", strangers[0])
        elif thread.links and _puts_numbers_in(
            claim, {*self.knowledge.examples, *self.knowledge.scope.defined}
        ):
            doubt = Prose("I do not know which numbers are put in")
        elif outcome.misfit and " takes " in outcome.message:
            doubt = outcome.message
        elif outcome.reading and _is_vector_cost(outcome.reading.pairs[0][0]):
            doubt = Prose("I read the cost as a vector. Declare the shapes of its names")
        elif thread.gap and outcome.reading:
            doubt = Prose("the side before it could not be used")
        elif outcome.misfit and self.judge.holds_entrywise(claim):
            doubt = Prose("it is right only if its products are taken entry by entry")
        elif outcome.misfit and not self.is_readable(claim):
            doubt = Prose("the side before it could not be used")
        elif not claim.left[0].has(*PENDING) and (at := self.equations.at_solution(claim)):
            return at
        if doubt and not thread.links and thread.head.parses:
            defined = self.knowledge.definition_in(thread.head.syntax, claim.right[0])
            if defined and defined.text in self.knowledge.scope.defined and strangers:
                self.knowledge.define(defined)
        return replace(outcome, status="not checked", message=doubt) if doubt else outcome

    def can_read(self, formula: Syntax) -> bool:
        try:
            return bool(next(Reader(self.knowledge.scope).readings([(formula, formula)])))
        except SymgradError:
            return False

    def is_readable(self, claim: Claim) -> bool:
        left = claim.left[0]
        if claim.head is left:
            return True
        return self.judge.decide(Claim([left], "=", [left], claim.head)).misfit is None

    def remember(self, thread: Thread, claim: Claim, outcome: Outcome) -> None:
        """Keep what the chain now says of its head."""
        head, right, scope = claim.head, claim.right[0], self.knowledge.scope
        if head is None or not thread.exact or claim.sign != "=":
            return
        if outcome.status == "wrong":
            thread.astray = not (
                thread.astray
                and self.judge.decide(Claim([head], "=", [right], head)).status == "holds"
            )
        self.beliefs = [b for b in self.beliefs if b[0] not in thread.results]
        thread.results.append((head, right))
        if thread.astray:
            wrong = [f.line for f in self.findings if f.status == "wrong"]
            self.beliefs.append(((head, right), wrong[-1] if wrong else thread.head.side.line))
        if thread.solving:
            self.equations.continued(head, right)
            self.answer = self.equations.answer or self.answer
        elif head.has(*PENDING) and not right.has(*PENDING):
            self.answer = Claim([head], "=", claim.right, head)
            self.worked |= {scope.alias(part.spelling) for part in head.walk()} & {scope.subject}
            self.equations.derived(head, right, thread.astray or thread.anchor is not None)
        defined = self.knowledge.definition_in(head, right)
        if defined and defined.text in scope.defined:
            old = scope.defined[defined.text]
            same_head = defined.indices == old.indices and defined.parameters in (
                (),
                old.parameters,
            )
            if same_head and not thread.links:
                self.restated.setdefault(defined.text, right)
            if (
                same_head
                and outcome.status == "holds"
                and not thread.astray
                and not outcome.conditions
            ):
                self.knowledge.restate(defined.text, right)


def _until_one_fits(readings: Iterator) -> Iterator:
    for reading in readings:
        yield reading
        if not isinstance(reading, ShapeError):
            return


def _is_zero(syntax: Syntax) -> bool:
    return (
        syntax.bare.is_number("0")
        or syntax.stem.op == "zeros"
        or (syntax.op == "transpose" and _is_zero(syntax.args[0]))
    )


def _is_vector_cost(node: Node) -> bool:
    cost = node.body if isinstance(node, Derivative) else None
    return isinstance(cost, Use) and not cost.is_scalar and cost.definition.label.text in COSTS


def _puts_numbers_in(claim: Claim, valued: set[str]) -> bool:
    left, right = claim.left[0], claim.right[0]
    arrays = any(p.op in ("list", "matrix") and not p.letters for p in right.walk())
    fewer = right.letters < left.letters and not left.has(*PENDING, "list", "matrix")
    return fewer and (arrays or not right.letters) and not left.letters - right.letters <= valued


def _values(texts: set[str], side: Syntax, scope) -> set[str]:
    survey = Survey([side])
    stems = {
        re.split("[_^]", text)[0].lower()
        for text in texts - scope.defined.keys() - survey.indices - survey.sizes - scope.sizes
    }
    return stems - {"i", "j", "k", "e"}


def _is_update(head: Syntax, body: Syntax) -> bool:
    """θ := θ − α∇J, or x_{k+1} = x_k − …"""
    if not head.spelling:
        return False
    stepped = any(script.letters for script in head.scripts) or "_" in head.stem.text
    stem = head.stem.text.partition("_")[0]
    terms = body.args if body.op == "plus" else ()
    if any(part.spelling == head.spelling for part in body.walk()):
        return True
    recurs = any(p.scripts and p.stem.text == head.stem.text for p in body.walk())
    marked = head.spelling.partition("_")[2] in ("new", "next", "+")
    return (
        stepped and recurs and any(s.op == "plus" for p in (head, *body.walk()) for s in p.scripts)
    ) or (marked and any(t.stem.text.partition("_")[0] == stem for t in terms))
