"""What a document has declared, defined and assumed, and for how long that lasts."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from symgrad.checking.readings import parses
from symgrad.checking.respelling import LOG_LIKELIHOOD, Respeller
from symgrad.errors import SymgradError
from symgrad.notation import (
    ANY,
    COLUMN,
    FUNCTION_WORDS,
    GREEK,
    OPERATOR_WORDS,
    Declaration,
    Defined,
    Genre,
    LetterUsage,
    Scope,
    Syntax,
    Vocabulary,
    capital,
    declared_by,
    parse,
)

MAX_ASSUMPTIONS = 8

COSTS = ("L", "J", "E", "C", "ell", "loss", LOG_LIKELIHOOD)
_DATA = ("y", "Y", "b", "t")
_WORD = re.compile(
    r"\s*(?:[A-Za-z]{3,}(?=\([^()]*\)\s*$)|[A-Z]?[a-z]{3,}(?=(?:_\S+)?\s*$)|RSS|SS[ER]|MSE|NLL)"
)

Statement = tuple[Syntax, str, Syntax]


@dataclass(frozen=True)
class Assumption:
    statement: Statement
    section: int
    passing: bool  # it belongs to one case, as in "when i = j"

    @property
    def relation(self) -> Syntax:
        left, sign, right = self.statement
        return left.over("relation", left, right, text=sign)


class DocumentContext:
    def __init__(self, spelling: str) -> None:
        self.scope = Scope(Genre.DOCUMENT, spelling)
        self.survey = LetterUsage()  # of everything so far, for what serves as an index
        self.respeller = Respeller()
        self.words: set[str] = set()  # names of several letters
        self.layout: str | None = None
        self.assumptions: list[Assumption] = []
        self.examples: dict[str, Defined] = {}  # numbers given for names that were in use already
        self.denied: set[tuple[str, str]] = set()  # ("A", "symmetric")
        self.hints: set[str] = set()  # qualities that were stated of I know not what
        self.fixed: set[str] = set()  # the names of a problem's statement
        self.section = 0
        self.problems: list[int] = []  # the sections that start one
        self.sections: dict[str, int] = {}  # in which each name was last declared or defined
        self._shelved: Scope | None = None
        self._before_costs: list[set[str]] = [set(), set()]  # declared before the last two costs
        self._before_case: dict[str, Declaration] | None = None

    @property
    def vocabulary(self) -> Vocabulary:
        usual = self.scope.vocabulary
        return replace(usual, values=usual.values | (self.words - usual.functions))

    def parses(self, text: str, is_head: bool = False) -> list[Syntax]:
        if is_head and (word := _WORD.match(text)):
            self.words |= {word[0].strip()} - {*FUNCTION_WORDS, *OPERATOR_WORDS, *GREEK}
        found = parses(self.respeller.text(text, self.scope, is_head), self.vocabulary)
        found = [self.respeller.head(syntax, self.scope) if is_head else syntax for syntax in found]
        survey = LetterUsage(found[:1])
        self.survey.indices |= survey.indices
        self.survey.directions |= survey.directions
        return [self.respeller.formula(syntax, self.scope) for syntax in found]

    def statements(self, text: str) -> list[Syntax]:
        with suppress(SymgradError):
            return parse(" ".join(text.split()), self.vocabulary)
        return []

    def values_in(self, formula: Syntax) -> set[str]:
        """The letters of the data and variables that a formula rests on, whatever their case."""
        scope, survey = self.scope, LetterUsage([formula])
        counts = {*survey.indices, *survey.sizes, *scope.sizes}
        texts = scope.depends_on(formula) - scope.defined.keys() - counts
        return {re.split("[_^]", text)[0].lower() for text in texts} - {*"ijke"}

    # Sections and problems

    def start_section(self, is_new_problem: bool) -> None:
        self.section += 1
        self.problems += [self.section] if is_new_problem else []
        self.end_case()

    def is_old(self, text: str) -> bool:
        return self.sections.get(text, self.section) < self.section

    def is_of_earlier_problem(self, text: str) -> bool:
        is_before = bool(self.problems) and self.sections.get(text, 0) < self.problems[-1]
        return is_before and text not in self.fixed

    def is_stale(self, text: str) -> bool:
        return text not in self.fixed and (self.is_old(text) or text in self._before_costs[0])

    def _shelve_earlier_problems(self, cost: Defined) -> None:
        """A new problem's cost starts afresh. What came before the first problem is kept."""
        scope, ended = self.scope, range(self.problems[0], self.problems[-1])
        self._shelved = scope.copy()
        for text in {*scope.declared, *scope.defined}:
            if self.sections.get(text, 0) in ended and text not in self.fixed:
                scope.declared.pop(text, None)
                if not (scope.is_function(text) and text in (*cost.body.letters, "sigma")):
                    scope.defined.pop(text, None)
        declared = scope.declared.items()
        scope.aliases_of_parts = {n: text for text, said in declared for n in said.look[:3] if n}
        sizes = [size for _, said in declared for size in said.sizes or () if size]
        scope.sizes = {letter for size in sizes for letter in size.letters}
        self.assumptions = [a for a in self.assumptions if a.section not in ended]
        self.examples, self.hints = {}, set()

    def with_earlier_problems(self) -> Scope | None:
        """The scope if this problem goes on with the names of the one before."""
        if self._shelved is None:
            return None
        scope, shelved = self.scope.copy(), self._shelved
        free = {
            t: d for t, d in shelved.defined.items() if not (t in scope or scope.is_variable(t))
        }
        scope.declared, scope.defined = shelved.declared | scope.declared, free | scope.defined
        return scope

    def without_earlier_sections(self) -> Scope | None:
        """The scope if this section reuses letters without saying so. Functions stay."""
        scope = self.scope
        old = set(filter(self.is_old, [*scope.declared, *scope.defined])) - self.fixed
        if not old or scope.subject in old:
            return None
        fresh = scope.copy()
        fresh.declared = {t: said for t, said in scope.declared.items() if t not in old}
        fresh.defined = {t: d for t, d in scope.defined.items() if t not in old or d.parameters}
        return fresh

    def with_examples(self) -> Scope | None:
        if not self.examples:
            return None
        scope = self.scope.copy()
        for example in self.examples.values():
            scope.declared.pop(example.text, None)
            scope.define(example)
        return scope

    # Declarations

    def is_declaration(self, statement: Syntax) -> bool:
        """Said of a defined name, A = Aᵀ or H ≻ 0 is a claim."""
        with suppress(SymgradError):
            if found := declared_by(statement):
                text = found[0].stem.text
                stated = statement.op == "described" or statement.args[-1].op == "set"
                return stated or text not in self.scope.defined or self.is_old(text)
        return statement.op == "range"

    def declare(self, statement: Syntax, passing: bool = False) -> None:
        scope, before = self.scope, dict(self.scope.declared)
        if found := declared_by(statement):
            subject, said = found
            if subject.spelling in self.fixed and said.traits and not passing:
                return  # a submission cannot add to what its problem assumes
            if any(n and n.has("over", "power", "dots", "apply", "list") for n in said.sizes or ()):
                return
            for text in {subject.spelling, subject.stem.text} - self.fixed:
                if self.is_old(text) and (
                    said.sizes is not None or self.is_of_earlier_problem(text)
                ):
                    scope.declared.pop(text, None)
                    scope.defined.pop(text, None)
        if passing and self._before_case is None:
            self._before_case = before
        scope.declare(statement, self.survey, strict=False)
        for text, said in scope.declared.items():
            if said is not before.get(text):
                self.sections[text] = self.section
                self._before_costs[1].discard(text)

    def drop_traits(self, text: str) -> None:
        if text in self.scope.declared and text not in self.fixed:
            self.scope.declared[text] = replace(self.scope.declared[text], traits=frozenset())

    def is_number(self, text: str) -> bool:
        return self.scope.is_scalar(text) or self.scope.declaration(text).bounded

    def is_declared(self, text: str) -> bool:
        return self.scope.declaration(text).kinds != ANY or self.is_number(text)

    # Definitions

    def definition_in(self, head: Syntax, body: Syntax) -> Defined | None:
        """The definition that head = body would be, under the label that it is known by."""
        scope = self.scope
        defined = scope.definition_in(head, self.without_constant(body, letter=""), self.survey)
        if defined is None:
            return None
        old = scope.defined.get(scope.alias(defined.text))
        points = set(defined.parameters) - set(old.parameters) if old and old.parameters else ()
        if any(text.partition("_")[0] in old.parameters for text in points if old):
            return None  # f(x*) is a value of f
        is_part = not defined.parameters and any(script.letters for script in head.scripts)
        labels = [scope.alias(defined.text), *[head.stem.text] * is_part]
        labels += [capital(defined.text)] * (len(defined.indices) == 2)
        return replace(defined, text=next((t for t in labels if t in scope.defined), defined.text))

    def without_constant(self, formula: Syntax, letter: str = "C") -> Syntax:
        """Without a last term "const", or a C that nothing has introduced."""
        last = formula.args[-1].spelling if formula.op == "plus" else ""
        is_new = letter and last == letter and not (last in self.scope or self.is_in_use(last))
        if not (is_new or last.lower() in ("const", "constant")):
            return formula
        return formula.with_args(*formula.args[:-1]) if formula.args[2:] else formula.args[0]

    def restatement(self, head: Syntax, body: Syntax) -> Defined | None:
        """The same, if it has the very head of an existing definition."""
        new = self.definition_in(head, body)
        old = self.scope.defined.get(new.text) if new else None
        fits = new and old and new.indices == old.indices and new.parameters in ((), old.parameters)
        return new if fits else None

    def define(self, defined: Defined) -> None:
        scope, letters = self.scope, defined.body.letters
        terms = defined.body.args if defined.body.op == "plus" else ()
        if defined.text in _DATA and any(term.stem.text in ("epsilon", "noise") for term in terms):
            return  # y = Xw + ε is a model of the data, which stay as they are
        is_cost = bool(defined.parameters) or defined.text in (*COSTS, "f")
        if is_cost and scope.subject and self.is_of_earlier_problem(scope.subject):
            self._shelve_earlier_problems(defined)
        for text, other in list(scope.defined.items()):
            is_data = text in _DATA and not other.parameters and other.body.has("times")
            is_model = is_data and {text, *other.body.letters} <= letters  # y = Xw, then y − Xw
            is_varied = text in defined.parameters and (self.is_old(text) or not other.body.letters)
            if is_model or is_varied or text == defined.text:
                del scope.defined[text]
        if defined.parameters or self.is_old(defined.text):
            scope.declared.pop(defined.text, None)
        cost = scope.defined.get(scope.subject)
        scope.define(defined)
        self.sections[defined.text] = self.section
        self.survey.indexed |= LetterUsage([defined.body]).indexed
        if is_cost and not (cost and defined.text in (*cost.body.letters, "sigma")):
            self._before_costs = [self._before_costs[1], set(scope.declared)]
            scope.subject, scope.variables = defined.text, defined.parameters

    def declare_entries(self, defined: Defined) -> bool:
        """θ = (θ₀, θ₁)ᵀ only gives its size and where counting starts."""
        shaping = ("transpose", "group", "list", "matrix", "row")
        parts = [part for part in defined.body.walk() if part.op not in shaping]
        texts = [part.spelling for part in parts if part.op == "sub"]
        origin = int(texts[:1] != [f"{defined.text}_0"])
        in_order = texts == [f"{defined.text}_{origin + n}" for n in range(len(texts))]
        if not (texts[1:] and in_order and len(parts) == 3 * len(texts)):
            return False
        size = defined.body.over("number", text=str(len(texts)))
        self.scope.declared[defined.text] = Declaration(COLUMN, (size,), origin=origin)
        return True

    def turn_to(self, derivative: Syntax) -> None:
        """The function that is differentiated is now the subject, with these variables."""
        scope = self.scope
        for part in derivative.walk():
            label = scope.alias(part.spelling)
            if label in scope.defined and scope.is_function(label) and label != "sigma":
                scope.subject, scope.variables = label, scope.defined[label].parameters
        for part in derivative.walk():
            for variable in part.args[1:] if part.op == "derivative" else ():
                variable = variable.args[0] if variable.op == "power" else variable
                is_entry = any(script.letters for script in variable.scripts)
                is_entry |= variable.stem.text in scope.variables
                text = variable.stem.text if is_entry else variable.spelling
                if text and text not in (*scope.variables, *scope.defined):
                    scope.variables = (*scope.variables, text)

    def is_in_use(self, text: str) -> bool:
        bodies = (defined.body for defined in self.scope.defined.values())
        return text in self.scope.defined or any({text, text.lower()} & b.letters for b in bodies)

    def forget(self, text: str) -> None:
        self.scope.defined.pop(text, None)

    def prefer_form(self, text: str, form: Syntax) -> None:
        """Use an equal form if it has more named parts, or has its derivatives worked out."""
        scope, old = self.scope, self.scope.defined[text]
        before, after = (scope.depends_on(f) & scope.defined.keys() for f in (old.body, form))
        pending = ("derivative", "directional", "differential", "limit")
        is_better = after > before or old.body.has(*pending)
        if is_better and text not in after and not form.has(*pending):
            scope.defined[text] = replace(old, body=form)

    # Assumptions

    def assume(self, statement: Statement, passing: bool) -> None:
        """It replaces a passing one about the same letters, as j ≠ i does j = i."""
        new = Assumption(statement, self.section, passing)
        letters = new.relation.letters
        kept = [a for a in self.assumptions if not (a.passing and a.relation.letters == letters)]
        self.assumptions = [*kept, new][-MAX_ASSUMPTIONS:]

    def end_case(self) -> None:
        self.assumptions = [a for a in self.assumptions if not a.passing]
        before, self._before_case = self._before_case, None
        for text, said in self.scope.declared.items() if before is not None else ():
            traits = (before or {}).get(text, Declaration()).traits
            self.scope.declared[text] = replace(said, traits=said.traits & traits)

    def assumed_about(self, letters: set[str]) -> list[Syntax]:
        """Also that Σ, as a covariance, is symmetric if the text says nothing else."""
        is_covariance = "Sigma" in letters and not self.is_declared("Sigma")
        is_covariance &= ("Sigma", "symmetric") not in self.denied
        known = {*letters, *map(capital, letters), *map(str.lower, letters), *self.scope.sizes, "I"}
        stated = [a.relation for a in self.assumptions if a.relation.letters <= known]
        return stated + (self.statements("Σ = Σ^T") if is_covariance else [])
