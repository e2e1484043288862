"""Telling definitions, updates and numeric examples from claims."""

from symgrad.checking import prose
from symgrad.checking.equations import Equations
from symgrad.checking.judging import Outcome, WrittenClaim
from symgrad.checking.open_chain import PENDING, Formula, Ledger, Thread
from symgrad.checking.readings import Reader
from symgrad.checking.respelling import is_variance
from symgrad.errors import ShapeError, SymgradError
from symgrad.expr import Prose
from symgrad.notation import Defined, Syntax, capital

_REDEFINABLE = ("sigmoid", "relu", "softmax", "softplus")


class Definer:
    def __init__(self, ledger: Ledger, equations: Equations) -> None:
        self.ledger, self.equations = ledger, equations
        self.judge, self.knowledge = ledger.judge, ledger.judge.knowledge
        self.worked: set[str] = set()  # the labels that have been differentiated
        self.own_forms: dict[str, Syntax] = {}  # what the document itself gave for each label

    def takes(self, thread: Thread, right: Formula) -> bool:
        """Take in the link if it claims nothing."""
        return self._takes_from_head(thread, right) or self._names_last(thread, right)

    def _takes_from_head(self, thread: Thread, right: Formula) -> bool:
        sign, knowledge = right.side.sign, self.knowledge
        if sign not in ("=", ":=") or (thread.links and not thread.awaits_definition):
            return False
        head = thread.head.syntax
        defined = knowledge.definition_in(head, right.syntax)
        if defined is None:
            is_free = sign == ":=" and not head.has(*PENDING)
            return self._defines_root(head, right) or is_free or self._reveals_label(thread, right)
        if _stacks_parts(defined) or knowledge.declare_entries(defined):
            return True
        may_update = sign == ":=" or defined.text not in knowledge.scope.defined
        if may_update and not thread.implied and _is_update(head, right.syntax):
            thread.exact = False
        elif self._is_example(thread, defined):
            knowledge.examples[defined.text] = defined
        elif thread.awaits_definition:
            self.ledger.leave_unchecked(thread, right, Prose("I cannot read the side before it"))
            self.define(thread, defined, right)
        elif sign == ":=" or _is_iterate(defined) or self._is_definition(thread, defined, right):
            self.define(thread, defined, right)
        else:
            return False
        return True

    def _defines_root(self, head: Syntax, right: Formula) -> bool:
        """σ² = … says what σ is, if σ is new."""
        if not is_variance(head) or "sigma" in right.syntax.letters or not right.syntax.letters:
            return False
        knowledge, root = self.knowledge, head.over("apply", right.syntax, text="sqrt")
        defined = knowledge.definition_in(head.args[0], root)
        if not defined or knowledge.is_in_use("sigma") or "sigma" in self.equations.letters:
            return False
        knowledge.define(defined)
        return True

    def _reveals_label(self, thread: Thread, right: Formula) -> bool:
        """∂J/∂θ = ∂/∂θ (…) says what J is, if nothing else has."""
        head, body = thread.head.syntax, right.syntax
        if not (head.op == body.op == "derivative" and head.args[1:] == body.args[1:]):
            return False
        defined = self.knowledge.definition_in(head.args[0], body.args[0])
        if not defined or defined.text in self.knowledge.scope or defined.text in body.letters:
            return False
        self.define(thread, defined, right)
        return True

    def takes_unreadable(self, thread: Thread) -> bool:
        """A definition that cannot be read claims nothing, but it ends the one before."""
        if thread.links or not thread.head.parses or self.equations.solves_for(thread.head.syntax):
            return False
        defined = self.knowledge.definition_in(thread.head.syntax, thread.head.syntax)
        if not defined or (self._is_known(defined) and not self._may_start_anew(thread, defined)):
            return False
        self.knowledge.forget(defined.text)
        thread.awaits_definition = True
        return True

    def _is_known(self, defined: Defined) -> bool:
        return defined.text in self.knowledge.scope.defined

    def _is_example(self, thread: Thread, defined: Defined) -> bool:
        """Whether it gives numbers for a name that the formulas so far leave general."""
        knowledge, scope, head = self.knowledge, self.knowledge.scope, defined.head
        if defined.body.letters or defined.parameters or not knowledge.is_in_use(defined.text):
            return False
        if self.equations.solves_for(head) and prose.locates(thread.cue.words):
            return False
        if self.equations.solves_for(head) and (thread.implied or self.equations.current):
            return prose.is_point(thread.cue.words) and not thread.implied
        if not self._is_known(defined):
            return not (head.scripts and head.scripts[0].letters)
        letters = scope.depends_on(head)
        return bool(letters - scope.defined.keys()) and letters.isdisjoint(knowledge.examples)

    def _is_definition(self, thread: Thread, defined: Defined, right: Formula) -> bool:
        head, cue = defined.head, thread.cue
        is_introduced = cue.introduces and not (thread.implied or cue.seeks_stationary)
        is_introduced &= not prose.locates(cue.words)
        if self.equations.solves_for(head) and not is_introduced:
            return False
        if head.op == "apply":
            is_own = head.text in _REDEFINABLE and not self._restates(thread, right)
            return is_own or head.word == "sigma"
        if not self._is_known(defined):
            is_step = thread.implied and defined.text in self.equations.letters
            return not (is_step or self._is_case(thread, defined))
        if not self._may_start_anew(thread, defined) or self._restates(thread, right):
            return False
        if not self._plainly_starts_anew(thread, defined):
            reason = "it differs from the earlier {}, so I took it as a new definition"
            self.ledger.leave_unchecked(thread, right, Prose(reason, defined.text))
        return True

    def _is_case(self, thread: Thread, defined: Defined) -> bool:
        """Whether it is like j = i or yᵢ = 1, which hold for a while and define nothing."""
        head, body = defined.head, defined.body
        is_array = body.has("list", "matrix")
        if defined.parameters or (head.scripts and is_array):
            return False
        is_index = self.knowledge.scope.is_index(head.spelling, self.knowledge.survey)
        is_value = not (body.letters or is_array) and bool(head.scripts or thread.cue.is_passing)
        return is_index or is_value or head.stem.text in self.knowledge.scope.variables

    def _restates(self, thread: Thread, right: Formula) -> bool:
        claim = WrittenClaim(thread.head.parses, "=", right.parses, thread.head.syntax)
        return self.judge.decide(claim).status == "holds"

    def _may_start_anew(self, thread: Thread, defined: Defined) -> bool:
        old, cue = self.knowledge.scope.defined[defined.text], thread.cue
        is_value = not (old.body.letters or old.parameters)
        is_other = not set(defined.parameters) <= {*old.parameters, *self.knowledge.scope.declared}
        if is_value or is_other or len(defined.parameters) not in (0, len(old.parameters)):
            return True
        goes_on = cue.same_display or thread.implied or self.equations.current
        is_done = defined.text in self.worked and not goes_on
        is_over = (is_done or self.knowledge.is_old(defined.text)) and not cue.rewrites
        return is_over or (cue.introduces and not cue.same_display)

    def _plainly_starts_anew(self, thread: Thread, defined: Defined) -> bool:
        scope = self.knowledge.scope
        before, after = (scope.depends_on(d.body) for d in (scope.defined[defined.text], defined))
        is_announced = defined.text in self.worked and (thread.cue.inline or thread.cue.introduces)
        other_names = bool((before ^ after) - scope.defined.keys())
        return is_announced or other_names or self.knowledge.is_of_earlier_problem(defined.text)

    def define(self, thread: Thread, defined: Defined, right: Formula) -> None:
        knowledge = self.knowledge
        knowledge.define(defined)
        thread.awaits_definition = False
        self.own_forms[defined.text] = defined.body
        self.worked.discard(defined.text)
        if defined.text == knowledge.scope.subject:
            self.equations.reset()
        if not self._is_known(defined):
            return
        thread.head = Formula(thread.head.side, knowledge.parses(thread.head.side.text, True))
        try:
            misfit = Reader(knowledge.scope).misfit(defined.head.over("name", text=defined.text))
        except SymgradError:
            knowledge.forget(defined.text)
            thread.awaits_definition = True
            return
        if misfit:
            self._report_misfit(thread, defined, right, misfit)

    def _report_misfit(
        self, thread: Thread, defined: Defined, right: Formula, misfit: ShapeError
    ) -> None:
        """Shapes that do not fit are a slip only if this problem has declared them all."""
        knowledge = self.knowledge
        letters = {part.stem.text for part in defined.body.walk() if part.spelling} - {"I"}
        letters &= defined.body.letters
        if stale := set(filter(knowledge.is_stale, letters)) & knowledge.scope.declared.keys():
            for letter in stale:
                del knowledge.scope.declared[letter]
            return
        stated = all(any(map(knowledge.is_declared, (n, capital(n)))) for n in letters)
        is_wrong = stated and not self.judge.holds_entrywise(
            WrittenClaim(right.parses, "=", right.parses)
        )
        outcome = Outcome(
            "wrong" if is_wrong else "not checked", Prose("{}", str(misfit)), misfit=misfit
        )
        self.ledger.enter(thread, right, None, outcome)
        knowledge.forget(defined.text)

    def _names_last(self, thread: Thread, right: Formula) -> bool:
        """… = r gives a name to the side before it, if r is new."""
        scope, name, sign = self.knowledge.scope, right.syntax, right.side.sign
        defined = self.knowledge.definition_in(name, thread.last.syntax)
        if not defined or sign not in ("=", ":=", "=:"):
            return False
        sides = [*thread.head.parses[:1], thread.last.syntax]
        seen = {text.lower() for side in sides for text in scope.depends_on(side)}
        seen |= {size.lower() for size in scope.sizes}
        is_new = defined.text not in scope and name.stem.text.lower() not in {*seen, "i"}
        if sign == "=:" or (is_new and name.spelling and thread.links and not thread.solving):
            self.knowledge.define(defined)
            return True
        return False


def _stacks_parts(defined: Defined) -> bool:
    """X = [x₁ᵀ; …; xₙᵀ] only says what the notation takes for granted."""
    body = defined.body.args[0] if defined.body.op == "transpose" else defined.body
    part = body.args[0] if body.op == "series" and body.text == "[]" else None
    part = part.args[0] if part and part.op == "transpose" and body is defined.body else None
    return bool(part and part.scripts and capital(part.stem.text) == defined.text)


def _is_iterate(defined: Defined) -> bool:
    """Whether it is like x₁ = x₀ − α∇f(x₀)."""
    head, body = defined.head, defined.body
    earlier = any(part.scripts and part.stem.text == head.stem.text for part in body.walk())
    return bool(head.scripts) and not head.scripts[0].letters and earlier and body.has(*PENDING)


def _is_update(head: Syntax, body: Syntax) -> bool:
    """Whether it is like θ = θ − α∇J, x_{k+1} = x_k − …, or w_new = w_old − …"""
    if not head.spelling:
        return False
    alike = [part for part in body.walk() if part.spelling and part.stem.text == head.stem.text]
    if any(part.spelling == head.spelling for part in alike):
        return True
    steps = any(script.op == "plus" for part in (head, *alike) for script in part.scripts)
    is_marked = head.spelling.partition("_")[2] in ("new", "next", "+")
    return bool(alike) and (steps or is_marked)
