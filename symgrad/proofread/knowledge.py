"""What a document has declared, defined and assumed, and for how long that lasts."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from symgrad.errors import SymgradError
from symgrad.expr import Trait
from symgrad.notation.declarations import Declaration, Defined, capital, declared_by, head_of
from symgrad.notation.inference.kinds import ANY, MATRIX
from symgrad.notation.inference.survey import Survey
from symgrad.notation.parsing import Vocabulary, parse
from symgrad.notation.scope import Scope
from symgrad.notation.syntax import Syntax
from symgrad.proofread import prose
from symgrad.proofread.readings import parses

MAX_ASSUMPTIONS = 8

_WORD = re.compile(r"\s*([A-Za-z]{3,}(?=\([^()]*\)\s*$)|RSS|SS[ER]|MSE|NLL|[Ll]oss|[Cc]ost)")
COSTS = ("L", "J", "E", "C", "ell", "loss")
_NOISE = ("epsilon", "noise")


@dataclass(frozen=True)
class Assumption:
    relation: Syntax
    section: int
    passing: bool  # it belongs to one case, as in "when i = j"


class Knowledge:
    def __init__(self, spelling: str) -> None:
        self.scope = Scope(spelling, is_document=True)
        self.survey = Survey()  # of everything so far, for the letters that serve as indices
        self.layout: str | None = None
        self.assumptions: list[Assumption] = []
        self.section = 0
        self.problems: list[int] = []  # the sections that start one
        self.shelved: Scope | None = None
        self.sections: dict[str, int] = {}  # in which each name was last declared or defined
        self.denied: set[tuple[str, str]] = set()
        self.fixed: set[str] = set()  # the names of a problem's statement
        self.words: set[str] = set()
        self.of_variance: set[str] = set()  # L, after L(μ, σ²) = …
        self.examples: dict[str, Defined] = {}  # numbers given for names that were in use already
        self.before_cost: set[str] = set()  # the names declared before the latest cost
        self.of_earlier_cost: set[str] = set()
        self._before_case: dict[str, Declaration] | None = None

    @property
    def vocabulary(self) -> Vocabulary:
        usual = self.scope.vocabulary
        return replace(usual, values=usual.values | (self.words - usual.functions))

    def parses(self, text: str, is_head: bool = False) -> list[Syntax]:
        if is_head and (word := _WORD.match(text)) and not _is_built_in(word[1]):
            self.words.add(word[1])
        found = [self._as_head(s) if is_head else s for s in parses(text, self.vocabulary)]
        found = [self._normalised(syntax) for syntax in found]
        self.survey.indices |= Survey(found[:1]).indices
        return found

    def statements(self, text: str) -> list[Syntax]:
        with suppress(SymgradError):
            return parse(" ".join(text.split()), self.vocabulary)
        return []

    def _as_head(self, syntax: Syntax) -> Syntax:
        """On the left of =, w′ is a new name, and L(μ, σ²) a function of μ and σ."""
        scope, args = self.scope, syntax.args
        if syntax.op == "prime" and args[0].op == "name" and args[0].text not in scope.defined:
            return syntax.over("name", text=args[0].text + "_prime")
        if syntax.op == "times" and len(args) == 2 and args[0].spelling and args[1].text[:1] == "(":
            rows = args[1].args if args[1].op == "matrix" else (args[1],)
            cells = [cell for row in rows for cell in row.args]
            syntax = (
                syntax.over("call", args[0], *cells) if any(map(_is_variance, cells)) else syntax
            )
        if syntax.op == "call" and any(map(_is_variance, syntax.args[1:])):
            known = scope.defined.get(syntax.args[0].spelling)
            if not known or len(known.parameters) != len(syntax.args[1:]):
                self.of_variance.add(syntax.args[0].spelling)
        return syntax

    def _normalised(self, syntax: Syntax) -> Syntax:
        args = [self._normalised(arg) for arg in syntax.args]
        if syntax.op == "prime" and not self.scope.is_derivative(syntax):
            return self.scope.unprimed(syntax.with_args(*args))
        if syntax.op == "call" and args[0].spelling in self.of_variance:
            args = [arg.args[0] if _is_variance(arg) else arg for arg in args]
        for n in reversed(range(len(args) - 1)) if syntax.op == "times" else ():
            if args[n].spelling == "phi" and (features := _features(args[n], args[n + 1])):
                args[n : n + 2] = [features]
        return args[0] if syntax.op == "times" and not args[1:] else syntax.with_args(*args)

    def start_section(self, is_new_problem: bool) -> None:
        self.section += 1
        if is_new_problem:
            self.problems.append(self.section)
        self.end_case()

    def is_of_earlier_problem(self, text: str) -> bool:
        """Whether a name belongs to one problem, and another has begun since."""
        section = self.sections.get(text, 0)
        return bool(self.problems) and section < self.problems[-1] and text not in self.fixed

    def _shelve_earlier_problems(self, cost: Defined) -> None:
        """A new problem's cost starts afresh. What came before the first problem is kept."""
        scope = self.scope
        self.shelved = scope.copy()
        for text in {*scope.declared, *scope.defined}:
            is_needed = scope.is_function(text) and (text in cost.body.letters or text == "sigma")
            if self.is_of_earlier_problem(text) and self.sections.get(text, 0) >= self.problems[0]:
                scope.declared.pop(text, None)
                if not is_needed:
                    scope.defined.pop(text, None)
        looks = [(text, said.look) for text, said in scope.declared.items()]
        scope.aliases_of_parts = {n: text for text, look in looks for n in look[:3] if n}
        sizes = [size for said in scope.declared.values() for size in said.sizes or () if size]
        scope.sizes = {letter for size in sizes for letter in size.letters}
        self.assumptions = [
            a for a in self.assumptions if not self.problems[0] <= a.section < self.problems[-1]
        ]
        self.examples = {}

    def with_earlier_problems(self) -> Scope | None:
        """The scope if this problem goes on with the names of the one before."""
        if self.shelved is None:
            return None
        scope = self.scope.copy()
        scope.declared = self.shelved.declared | scope.declared
        kept = {
            t: d
            for t, d in self.shelved.defined.items()
            if t not in self.scope and not scope.is_variable(t)
        }
        scope.defined = kept | scope.defined
        return scope

    def is_old(self, text: str) -> bool:
        return self.sections.get(text, self.section) < self.section

    def without_earlier_sections(self) -> Scope | None:
        """The scope if this section reuses letters without saying so. Functions stay."""
        fresh = self.scope.copy()
        for text in [*fresh.declared, *fresh.defined]:
            if self.is_old(text) and text not in self.fixed and text != fresh.subject:
                fresh.declared.pop(text, None)
                if not fresh.is_function(text):
                    fresh.defined.pop(text, None)
        same = len(fresh.declared) + len(fresh.defined) == len(self.scope.declared) + len(
            self.scope.defined
        )
        return None if same or self.is_old(fresh.subject) else fresh

    def with_examples(self) -> Scope | None:
        scope = self.scope.copy()
        for example in self.examples.values():
            scope.declared.pop(example.text, None)
            scope.define(example)
        return scope if self.examples else None

    # Declarations

    def is_declaration(self, statement: Syntax) -> bool:
        """Said of a defined name, A = Aᵀ or H ≻ 0 is a claim."""
        with suppress(SymgradError):
            if found := declared_by(statement):
                stated = statement.op == "described" or statement.args[-1].op == "set"
                return (
                    stated
                    or found[0].stem.text not in self.scope.defined
                    or self.is_old(found[0].stem.text)
                )
        return statement.op == "range"

    def declare(self, statement: Syntax, passing: bool = False) -> None:
        scope = self.scope
        found = declared_by(statement) if statement.op != "range" else None
        if found and found[0].spelling in self.fixed and found[1].traits and not passing:
            return  # a submission cannot add to what its problem assumes
        sizes = found[1].sizes or () if found else ()
        if any(size and size.has("over", "power", "dots", "apply", "list") for size in sizes):
            return
        if passing and self._before_case is None:
            self._before_case = dict(scope.declared)
        before = dict(scope.declared)
        if found and (found[1].sizes is not None or self.is_of_earlier_problem(found[0].stem.text)):
            for text in {found[0].spelling, found[0].stem.text if found[0].scripts else ""}:
                if self.is_old(text) and text not in self.fixed:
                    scope.declared.pop(text, None)
                    scope.defined.pop(text, None)
        scope.declare(statement, self.survey, strict=False)
        for text, said in scope.declared.items():
            if said is not before.get(text):
                self.sections[text] = self.section
                self.before_cost.discard(text)

    def read_words(self, sentence: prose.Sentence) -> None:
        """Take in what a sentence says in words of the names in it."""
        self.layout = prose.layout_in(sentence) or self.layout
        said = [self.statements(formula.text) for formula in sentence.formulas]
        sizes = [self._as_sizes(formula.text) for formula in sentence.formulas]
        passing = prose.is_passing(sentence.words) and not re.search(r"\b[Ll]et\b", sentence.words)
        for number, quality, denied in prose.qualities(sentence, lambda n: bool(sizes[n])):
            for subject in filter(None, map(_subject, said[number])):
                if denied:
                    self.denied.add((subject.spelling, quality))
                elif passing or (subject.spelling, quality) not in self.denied:
                    near = [s for s in sizes[max(number - 1, 0) : number + 2] if s]
                    self._describe(
                        subject, quality, near, passing and "for" not in sentence.words.lower()
                    )
        for matrix, part, letter in prose.parts_named(
            sentence, [s[0] if s else None for s in said]
        ):
            known = self.scope.declaration(matrix)
            look = known.look._replace(**{part: letter})
            self.scope.declared[matrix] = known | Declaration(MATRIX, look=look)
            self.scope.aliases_of_parts[letter] = matrix

    def _as_sizes(self, text: str) -> Syntax | None:
        """The set ℝ^(m×n), for the "m × n" of "an m × n matrix"."""
        text = text.replace("-by-", " x ").strip()
        if not re.fullmatch(r"\w\s*(?:\\times|×|\sx\s)\s*\w|\wx\w", text):
            return None
        return next((found.args[1] for found in self.statements(f"M in R^({text})")), None)

    def _describe(self, subject: Syntax, quality: str, sizes: list[Syntax], passing: bool) -> None:
        statement = subject.over("described", subject, subject.over("quality", text=quality))
        found = declared_by(statement)
        known = self.scope.declaration(subject.spelling)
        if not found or self.scope.is_function(subject.stem.text):
            return
        if sizes and found[1].kinds == MATRIX and not known.sizes:
            self.declare(subject.over("relation", subject, sizes[0], text="in"))
        if (
            subject.scripts
            and Trait.SUMS_TO_ONE in found[1].traits
            and subject.stem.text in self.survey.indexed
        ):
            statement = statement.with_args(subject.stem, *statement.args[1:])
        if known.kinds & found[1].kinds or self.is_old(subject.spelling):
            self.declare(statement, passing and bool(found[1].traits))

    # Definitions

    def definition_in(self, head: Syntax, body: Syntax) -> Defined | None:
        body = _without_constant(body)
        defined = self.scope.definition_in(head, body, self.survey)
        if defined and not defined.parameters and head.scripts and not defined.indices:
            stem = head.stem.text  # ∂ aside, x_k = … is about an entry of a known x
            if stem in self.scope.defined and head.scripts[0].letters:
                return replace(defined, text=stem)
        return defined and replace(defined, text=self._label(defined))

    def _label(self, defined: Defined) -> str:
        alias = self.scope.alias(defined.text)
        if (
            defined.indices
            and capital(defined.text) in self.scope.defined
            and alias not in self.scope.defined
        ):
            return capital(defined.text) if len(defined.indices) == 2 else alias
        return alias if alias in self.scope.defined else defined.text

    def define(self, defined: Defined) -> None:
        scope = self.scope
        terms = defined.body.args if defined.body.op == "plus" else ()
        if any(term.stem.text in _NOISE for term in terms) and defined.text in ("y", "Y", "b", "t"):
            return  # y = Xw + ε is a model of the data, which stay as they are
        if _is_cost(defined) and scope.subject and self.is_of_earlier_problem(scope.subject):
            self._shelve_earlier_problems(defined)
        for text, other in list(scope.defined.items()):
            compared = (
                text in ("y", "Y", "b", "t")
                and not other.parameters
                and text in defined.body.letters
            )
            is_model = (
                compared and other.body.has("times") and other.body.letters <= defined.body.letters
            )
            if is_model or (
                text in defined.parameters and (self.is_old(text) or not other.body.letters)
            ):
                del scope.defined[text]
        if defined.parameters or self.is_old(defined.text):
            scope.declared.pop(defined.text, None)
        scope.defined.pop(defined.text, None)
        scope.define(defined)
        self.sections[defined.text] = self.section
        self.survey.indexed |= Survey([defined.body]).indexed
        is_helper = defined.body.letters <= {*defined.parameters, "e"} and not self.is_old(
            scope.subject
        )
        is_used = (
            scope.subject in scope.defined
            and defined.text in scope.defined[scope.subject].body.letters
        )
        if (
            _is_cost(defined)
            and not is_used
            and not (is_helper and scope.subject and defined.text == "sigma")
        ):
            self.of_earlier_cost, self.before_cost = self.before_cost, set(scope.declared)
            scope.subject = defined.text
            scope.variables = defined.parameters

    def is_in_use(self, text: str) -> bool:
        bodies = (defined.body for defined in self.scope.defined.values())
        return text in self.scope.defined or any({text, text.lower()} & b.letters for b in bodies)

    def is_stale(self, text: str) -> bool:
        return text not in self.fixed and (self.is_old(text) or text in self.of_earlier_cost)

    def forget(self, text: str) -> None:
        self.scope.defined.pop(text, None)

    def restate(self, text: str, form: Syntax) -> None:
        """Prefer an equal form that uses named parts, or that has its derivatives worked out."""
        scope = self.scope
        old = scope.defined[text]
        before, after = (scope.depends_on(f) & scope.defined.keys() for f in (old.body, form))
        pending = ("derivative", "directional", "differential", "limit")
        if (
            text not in after
            and not form.has(*pending)
            and (after > before or old.body.has(*pending))
        ):
            scope.defined[text] = replace(old, body=form)

    # Assumptions

    def assume(self, relation: Syntax, passing: bool) -> None:
        kept = [a for a in self.assumptions if a.relation.letters != relation.letters]
        self.assumptions = [*kept, Assumption(relation, self.section, passing)][-MAX_ASSUMPTIONS:]

    def end_case(self) -> None:
        self.assumptions = [a for a in self.assumptions if not a.passing]
        if self._before_case is not None:
            for text, said in self.scope.declared.items():
                traits = self._before_case.get(text, Declaration()).traits
                self.scope.declared[text] = (
                    replace(said, traits=traits) if said.traits - traits else said
                )
            self._before_case = None

    def assumed_about(self, letters: set[str]) -> list[Syntax]:
        letters = letters | {capital(n) for n in letters} | {n.lower() for n in letters} | {"I"}
        usual = (
            self.statements("Σ = Σ^T")
            if "Sigma" in letters and ("Sigma", "symmetric") not in self.denied
            else []
        )
        return usual + [
            a.relation for a in self.assumptions if a.relation.letters <= letters | self.scope.sizes
        ]

    def is_number(self, text: str) -> bool:
        return self.scope.is_scalar(text) or self.scope.declaration(text).bounded

    def is_declared(self, text: str) -> bool:
        return self.scope.declaration(text).kinds != ANY or self.is_number(text)


def _is_cost(defined: Defined) -> bool:
    return bool(defined.parameters) or defined.text in (*COSTS, "f")


def _is_built_in(word: str) -> bool:
    return parse(f"{word}(x)")[0].op != "times" or not head_of(parse(f"{word}(x)")[0])


def _is_variance(syntax: Syntax) -> bool:
    return (
        syntax.op == "power"
        and syntax.args[0].spelling == "sigma"
        and syntax.args[1].is_number("2")
    )


def _features(phi: Syntax, bracket: Syntax) -> Syntax | None:
    """An undefined φ(xᵢ) is the vector φᵢ."""
    if bracket.op == "transpose":
        inner = _features(phi, bracket.args[0])
        return inner and bracket.with_args(inner)
    sample = bracket.bare
    if bracket.op == "group" and sample.stem.text == "x" and len(sample.scripts) == 1:
        return sample.with_args(phi, *sample.args[1:])
    return None


def _subject(statement: Syntax) -> Syntax | None:
    subject = statement.args[0] if statement.op == "relation" else statement
    return subject if subject.spelling else None


def _without_constant(body: Syntax) -> Syntax:
    last = body.args[-1] if body.op == "plus" else body
    if body.op == "plus" and last.spelling.lower() in ("const", "constant"):
        return body.with_args(*body.args[:-1]) if body.args[2:] else body.args[0]
    return body
