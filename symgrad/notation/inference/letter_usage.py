"""How each letter is used anywhere in the text, which decides what it means at each place."""

from collections import Counter
from collections.abc import Collection, Container, Iterable

from symgrad.notation.conventions import Guesses, meanings
from symgrad.notation.syntax import Syntax


class LetterUsage:
    def __init__(self, statements: Iterable[Syntax] = ()) -> None:
        self.whole: set[str] = set()  # names that stand without an index
        self.computed: set[str] = set()  # those of them that are more than an argument
        self.indexed: set[str] = set()  # names with an index that a sum binds
        self.indices: set[str] = set()  # letters that a sum binds
        self.scripts: set[str] = set()  # letters in subscripts that no sum binds
        self.sizes: set[str] = set()
        self.moving: set[str] = set()  # names with a differential
        self.directions: set[str] = set()
        self.letters: set[str] = set()
        self.fonts: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self.before_bracket: Counter[str] = Counter()
        self.has_arrays = self.has_totals = False
        self.counts_from_zero = False
        self.divisors: list[str] = []  # the n of 1/n and n/2
        self.has_residuals = False
        self.sample_count = ""
        self.add(statements)

    def add(self, statements: Iterable[Syntax]) -> None:
        for statement in statements:
            self._visit(statement, frozenset(), computed=True)

    def count_samples(
        self, guesses: Guesses, taken: Container[str], sizes: Collection[str] = ()
    ) -> None:
        letters = [letter for letter in self.divisors if letter not in taken]
        if letters and guesses.follows(meanings.divisor_counts_samples, letters[0], self, sizes):
            self.sample_count = letters[0]
            self.sizes.add(letters[0])

    def _visit(self, syntax: Syntax, bound: frozenset[str], computed: bool) -> None:
        op, args = syntax.op, syntax.args
        is_norm = op == "norm" or (op, syntax.text) == ("apply", "norm")
        self.has_arrays |= is_norm or op in ("total", "transpose", "inner", "matmul")
        self.has_arrays |= syntax.text in ("tr", "det")
        self.has_totals |= op == "total"
        self.has_residuals |= op in ("total", "series") or (is_norm and not args[0].spelling)
        if op == "over":
            self.divisors += [n for side in args for n in "nmN" if side.letters == {n}]
        for factor, after in zip(args, args[1:], strict=False) if op == "times" else ():
            self.before_bracket[factor.spelling] += after.source[after.at] == "("
        if syntax.spelling:
            self._name(syntax, bound, computed)
        elif op in ("series", "range"):
            index, *bounds = args[op == "series" :]
            self.indices.add(index.text)
            self.letters.add(index.text)
            self._sizes(bounds, bound)
            self.counts_from_zero |= bool(bounds) and bounds[0].is_number("0")
            if op == "series":
                self._visit(args[0], bound | {index.text}, True)
        elif op == "set":
            self._sizes(args, bound)
        elif op == "sub":
            self._visit(args[0], bound, True)
        elif op in ("call", "derivative", "directional"):
            self.directions |= args[1].letters if op == "directional" else set()
            for arg in args:
                self._visit(arg, bound, computed=False)
        else:
            if op == "power" and args[0].spelling == "e":
                self.letters.add("e^")
            if op == "differential" and args[0].spelling:
                self.moving.add(args[0].spelling)
            for arg in args:
                self._visit(arg, bound, True)

    def _sizes(self, bounds: Iterable[Syntax], bound: frozenset[str]) -> None:
        for syntax in bounds:
            for part in _names(syntax):
                self.letters.add(part)
                self.sizes |= {part} - bound

    def _name(self, syntax: Syntax, bound: frozenset[str], computed: bool) -> None:
        stem = syntax.stem
        self.counts[syntax.spelling] += 1
        self.scripts |= {letter for script in syntax.scripts for letter in script.letters} - bound
        self.letters |= {*syntax.letters, syntax.spelling}
        if stem.font.startswith("\\") and stem.font != "\\mathbb":
            self.fonts[stem.text] = stem.font
        if not any(script.letters & bound for script in syntax.scripts):
            self.whole |= {syntax.spelling} - bound
            self.computed |= {syntax.spelling} if computed else set()
        else:
            self.indexed |= {stem.text, syntax.args[0].spelling}


def _names(syntax: Syntax) -> list[str]:
    return [syntax.spelling] if syntax.spelling else [n for a in syntax.args for n in _names(a)]
