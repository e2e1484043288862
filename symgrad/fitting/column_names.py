"""Which words of a model are columns, and what its shorthands stand for."""

import re
from collections.abc import Collection, Iterable
from itertools import count

from symgrad.errors import DataError, LimitError, NotationError, Option, Remedy
from symgrad.expr import FUNCTIONS
from symgrad.tables import DataTable, identifier, match_headers, resembling

MAX_PARAMETERS = 500
MAX_DEGREE = 100
MAX_LENGTH = 100_000

_QUOTED = re.compile(r"`([^`]*)`")
_POLYNOMIAL = re.compile(r"\bpoly\(((?:[^(),]|\([^()]*\))+),\s*(\d{1,9})\s*\)")
_THE_REST = re.compile(r"\.\.\.|…")


def require_few(parameters: int) -> None:
    if parameters > MAX_PARAMETERS:
        raise LimitError(
            f"A model has at most {MAX_PARAMETERS} parameters, not {parameters:,}. "
            "State the cost with a matrix, and use solve."
        )


def words_in(*texts: str) -> list[str]:
    """What could be the name of a column, in order of appearance."""
    words = []
    for text in texts:
        if len(text) > MAX_LENGTH:
            raise LimitError(f"A model has at most {MAX_LENGTH:,} characters.")
        words += _QUOTED.findall(text)
        plain = re.sub(r"\\(?=[A-Za-z])|[{}](?<=_[{}])", " ", _QUOTED.sub(" ", text))
        for word, bracket in re.findall(
            r"(?<![^\W\d])([^\W\d_]\w*)(\s*\()?", _without_numbers(plain)
        ):
            if not (bracket and (word in FUNCTIONS or word == "poly")):
                words.append(word)
    return list(dict.fromkeys(words))


def _without_numbers(text: str) -> str:
    return re.sub(r"(?<!\w)\d+\.?\d*(?:[eE][-+]?\d+)?", " ", text)


class ColumnNames:
    """The columns that the texts of one fit mention. `positions` has them by their names."""

    def __init__(self, table: DataTable, words: list[str], parameters: Collection[str]) -> None:
        self.table, self.taken = table, set(words)
        self.positions = match_headers((w for w in words if w not in parameters), table.headers)

    def spelt_out(self, text: str) -> str:
        """The text with plain names for quoted headers, and without poly(…) and `...`."""
        text = _QUOTED.sub(lambda quoted: self._quoted_name(quoted[1]), text)
        text = _POLYNOMIAL.sub(self._polynomial, text)
        alone = _THE_REST.fullmatch(text.partition("=")[2].strip())
        return _THE_REST.sub(lambda _: self._other_columns(bool(alone)), text, count=1)

    def require_no_slip(self, names: Iterable[str]) -> None:
        """Refuse a name that is about to become a parameter, but looks like a column."""
        for name in names:
            if header := resembling(name, self.table.headers, self.positions.values()):
                raise DataError(
                    f"{name} is not a column of {self.table.name}, but it is close to “{header}”.",
                    Remedy(
                        "Correct it, or if it is a parameter, say so with {} or give it a start.",
                        Option("parameters", [name]),
                    ),
                    code="misspelt-column",
                )

    def require_no_doubt(self, inputs: Iterable[str]) -> None:
        """Where the right side spells one column as its header does, c need not mean “C”."""
        spelt = {name: identifier(self.table.headers[self.positions[name]]) for name in inputs}
        if any(name == header for name, header in spelt.items()):
            for name, header in spelt.items():
                if len(name) == 1 and name != header and name == header.swapcase():
                    raise DataError(
                        f"{name} could be the column “{header}”, or a parameter.",
                        Remedy(
                            "Write {} for the column, or else say {}.",
                            header,
                            Option("parameters", [name]),
                        ),
                        code="column-or-parameter",
                    )

    def listing(self) -> str:
        headers = [f"“{header}”" for header in self.table.headers if header]
        more = ", …" if len(headers) > 30 else ""
        return f"The columns of {self.table.name} are {', '.join(headers[:30])}{more}."

    def _quoted_name(self, header: str) -> str:
        if header in self.positions:
            return self._name_for(self.positions.pop(header))
        found = match_headers([header], self.table.headers)
        if not found:
            raise DataError(f"There is no column “{header}”. {self.listing()}")
        return self._name_for(found[header])

    def _name_for(self, position: int) -> str:
        for name, known in self.positions.items():
            if known == position and name.isidentifier():
                return name
        header = self.table.headers[position]
        self.taken.discard(header)
        name = self._fresh(identifier(header))
        self.positions[name] = position
        return name

    def _fresh(self, wish: str) -> str:
        names = (f"{wish}_{n}" if n > 1 else wish for n in count(1))
        name = next(name for name in names if name not in self.taken and name not in FUNCTIONS)
        self.taken.add(name)
        return name

    def _polynomial(self, call: re.Match[str]) -> str:
        """The first polynomial holds the constant term, which a second would repeat."""
        base, degree = call[1].strip(), int(call[2])
        if degree > MAX_DEGREE:
            raise LimitError(f"A polynomial's degree is at most {MAX_DEGREE}, not {degree}.")
        base = base if base.isidentifier() else f"({base})"
        stems = ("theta", "beta", "gamma", "alpha", "eta", "kappa", "nu", "rho")
        stem = next((s for s in stems if not {f"{s}_0", f"{s}_1"} & self.taken), None)
        if stem is None:
            raise NotationError(f"A model holds at most {len(stems)} polynomials.")
        powers = ["", f"*{base}", *(f"*{base}^{k}" for k in range(2, degree + 1))][: degree + 1]
        first = call.start() == _POLYNOMIAL.search(call.string).start()  # type: ignore[union-attr]
        terms = [self._fresh(f"{stem}_{k}") + power for k, power in enumerate(powers)]
        return f"({' + '.join(terms if first else terms[1:] or ['0'])})"

    def _other_columns(self, with_intercept: bool) -> str:
        table, used = self.table, set(self.positions.values())
        others = [i for i, header in enumerate(table.headers) if header and i not in used]
        require_few(len(others))
        names = [self._name_for(i) for i in others if table.holds_numbers(i)]
        if not names:
            raise DataError(f"“...” finds no other column of numbers. {self.listing()}")
        terms = [f"{self._fresh(f'b_{name}')}*{name}" for name in names]
        return f"({' + '.join([self._fresh('intercept')] * with_intercept + terms)})"
