"""Expanding a document's own macros and inputs, so that every formula stays on its source line."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from symgrad.errors import LimitError, SymgradError
from symgrad.proofread.sources.passages import Passage

MAX_NESTING = 40
MAX_EXPANDED_TOKENS = 1_000_000
MAX_INPUTS = 200
FAILURE = "\ue000"  # encloses, in expanded text, the reason why something is missing there

_UNREAD = "verbatim|Verbatim|comment|lstlisting|minted|tikzpicture|algorithmic|thebibliography"
_WORDS = (
    r"\\(?:begin|end) ?\{[^{}\n]{1,40}\}|\\[A-Za-z@]+|\\.|#{1,4}\d|[{}\[\]*\n]|[^\\{}\[\]*\n#%]+|."
)
_TOKEN = re.compile(_WORDS, re.DOTALL)
_TEX_TOKEN = re.compile(
    rf"(?P<unread>%[^\n]*|\\begin\{{(?P<env>{_UNREAD})\*?\}}.*?(?:\\end\{{(?P=env)\*?\}}|\Z)"
    r"|\\iffalse\b.*?(?:\\fi\b|\\else\b|\Z)|\\verb\*?(?P<mark>[^\w\s])[^\n]{0,200}?(?P=mark))|"
    + _WORDS,
    re.DOTALL,
)


class Token(NamedTuple):
    text: str
    line: int
    depth: int = 0  # how many macros it came through; −1 if it must not be expanded


class Macro(NamedTuple):
    body: list[Token]
    arity: int = 0
    default: list[Token] | None = None  # of the first argument, if that is optional
    starred: bool = False  # whether a * may follow the name


class Stream:
    """Tokens still to be read."""

    def __init__(self, source: Passage, is_tex: bool) -> None:
        self.stack: list[Token] = []
        line = source.line
        for match in (_TEX_TOKEN if is_tex else _TOKEN).finditer(source.text.replace(FAILURE, "")):
            # The % stays, so that a line of comment is not taken for a blank one.
            text = "%" if is_tex and match["unread"] else match[0].replace("\n", " ")
            self.stack.append(Token(text.replace(" {", "{"), line))
            line += match[0].count("\n")
        self.stack.reverse()

    def takes(self, text: str) -> bool:
        """Skip white space and then `text`, if that is what comes next."""
        for position in range(len(self.stack) - 1, -1, -1):
            found = self.stack[position].text
            if found == text:
                del self.stack[position:]
                return True
            if found != "%" and not found.isspace():
                break
        return False

    def until(self, closer: str) -> list[Token]:
        tokens, depth = [], 0
        while self.stack:
            token = self.stack.pop()
            if token.text == closer and depth == 0:
                break
            depth += (token.text == "{") - (token.text == "}")
            tokens.append(token)
        return [token for token in tokens if token.text != "%"]

    def optional(self) -> list[Token] | None:
        return self.until("]") if self.takes("[") else None

    def argument(self) -> list[Token]:
        """A group without its braces, a command, or one character."""
        if self.takes("{"):
            return self.until("}")
        while self.stack:
            token = self.stack.pop()
            text = token.text.lstrip()
            if text.startswith(("\\", "#")):
                return [token]
            if text and text != "%":
                self.stack.append(token._replace(text=text[1:] or " "))
                return [token._replace(text=text[0])]
        return []

    def word(self) -> str:
        return "".join(token.text for token in self.argument()).strip()


class Expander:
    """Macros are shared by all the sources that one expander reads.

    `load` gives the source that an \\input names, or raises a SymgradError.
    """

    def __init__(self, load: Callable[[str, str], Passage], is_tex: bool) -> None:
        self.load, self.is_tex = load, is_tex
        self.macros: dict[str, Macro] = {}
        self.endless: set[str] = set()
        self.tokens_left, self.inputs_left = MAX_EXPANDED_TOKENS, MAX_INPUTS

    def expand(self, source: Passage) -> Iterator[Passage]:
        """The source's text with macros written out, in pieces if it inputs other files."""
        stream, written = Stream(source, self.is_tex), []
        while stream.stack:
            token = stream.stack.pop()
            if token.text[0] != "\\" or token.depth < 0:
                written.append(token)
            elif token.text in _DEFINERS:
                _DEFINERS[token.text](self, stream)
            elif token.text in self.macros:
                stream.stack += reversed(self._call(token, stream))
            elif token.text in _INPUTS and self.is_tex:
                yield _joined(source, written)
                written = []
                yield from self._input(token, stream, source)
            else:
                written.append(token)
        yield _joined(source, written)

    def _call(self, name: Token, stream: Stream) -> list[Token]:
        if name.depth > MAX_NESTING:
            self.endless.add(name.text)
        if name.text in self.endless:
            return [_failure(name, f"the macro {name.text[1:]} calls itself")]
        macro = self.macros[name.text]
        if macro.starred:
            stream.takes("*")
        arguments = []
        if macro.default is not None:
            given = stream.optional()
            arguments.append(macro.default if given is None else given)
        arguments += [stream.argument() for _ in range(macro.arity - len(arguments))]
        numbered = {f"#{number}": tokens for number, tokens in enumerate(arguments, 1)}
        tokens: list[Token] = []
        for text, _, depth in macro.body:
            own = Token(text.replace("##", "#"), name.line, depth if depth < 0 else name.depth + 1)
            found = numbered.get(text, (own,))
            self.tokens_left -= 1 + len(found) + len(text) // 10
            if self.tokens_left < 0:
                raise LimitError(
                    f"Line {name.line}: macros expand to more than {MAX_EXPANDED_TOKENS:,} "
                    f"tokens. Check the definition of {name.text}."
                )
            tokens += found
        return tokens

    def _input(self, command: Token, stream: Stream, source: Passage) -> Iterator[Passage]:
        stream.optional()
        if stream.takes("{"):
            names = "".join(token.text for token in stream.until("}"))
        else:
            names = stream.stack.pop().text if stream.stack else ""
        for name in names.split(","):
            self.inputs_left -= 1
            if self.inputs_left < 0:
                raise LimitError(f"More than {MAX_INPUTS} files are input. Does one input itself?")
            is_package = _INPUTS[command.text] == ".sty"
            try:
                loaded = self.load(name.strip(), _INPUTS[command.text])
            except SymgradError as error:
                self.inputs_left += 1
                if not is_package:
                    yield _joined(source, [_failure(command, str(error))])
                continue
            pieces = list(self.expand(loaded))
            yield from () if is_package else pieces

    def _newcommand(self, stream: Stream) -> None:
        stream.takes("*")
        name = stream.word()
        self.macros[name] = _signature_and_body(stream)

    def _providecommand(self, stream: Stream) -> None:
        stream.takes("*")
        name = stream.word()
        self.macros.setdefault(name, _signature_and_body(stream))

    def _newenvironment(self, stream: Stream) -> None:
        stream.takes("*")
        name = stream.word()
        self.macros[f"\\begin{{{name}}}"] = _signature_and_body(stream)
        self.macros[f"\\end{{{name}}}"] = Macro(stream.argument())

    def _def(self, stream: Stream) -> None:
        name = stream.word()
        count = sum(token.text.startswith("#") for token in stream.until("{"))
        self.macros[name] = Macro(stream.until("}"), count)

    def _let(self, stream: Stream) -> None:
        name, other = stream.word(), stream.word()
        other = stream.word() if other == "=" else other
        self.macros[name] = self.macros.get(other) or Macro([Token(other or " ", 0, -1)])

    def _operator(self, stream: Stream) -> None:
        stream.takes("*")
        name = stream.word()
        self.macros[name] = Macro(
            [*_fixed(r"\operatorname", "{"), *stream.argument(), *_fixed("}")]
        )

    def _delimiter(self, stream: Stream) -> None:
        name, opener, closer = stream.word(), stream.argument(), stream.argument()
        body = [*_fixed(r"\left"), *opener, *_fixed(" ", "#2", " ", r"\right"), *closer]
        self.macros[name] = Macro(body, 2, default=[], starred=True)


def _signature_and_body(stream: Stream) -> Macro:
    digits = "".join(token.text for token in stream.optional() or ()).strip()
    default = stream.optional()
    return Macro(stream.argument(), int(digits) if re.fullmatch("[0-9]", digits) else 0, default)


def _fixed(*texts: str) -> list[Token]:
    return [Token(text, 0, -1) for text in texts]


def _failure(token: Token, reason: str) -> Token:
    return Token(FAILURE + re.sub(r"[\\$%{}\n]", "", reason) + FAILURE, token.line, -1)


def _joined(source: Passage, tokens: list[Token]) -> Passage:
    """Text with a line break wherever the tokens move on to a later line."""
    first = line = tokens[0].line if tokens else source.line
    texts, after_command = [], False
    for text, own_line, _ in tokens:
        if own_line > line:
            texts.append("\n" * (own_line - line))
            line = own_line
        elif after_command and text[0].isalpha():
            texts.append(" ")
        texts.append(text)
        after_command = text[0] == "\\" and text[-1].isalpha()
    return replace(source, text="".join(texts), line=first)


_DEFINERS = {
    **dict.fromkeys(
        (r"\newcommand", r"\renewcommand", r"\DeclareRobustCommand"), Expander._newcommand
    ),
    **dict.fromkeys((r"\newenvironment", r"\renewenvironment"), Expander._newenvironment),
    **dict.fromkeys((r"\def", r"\gdef", r"\edef"), Expander._def),
    r"\providecommand": Expander._providecommand,
    r"\let": Expander._let,
    r"\DeclareMathOperator": Expander._operator,
    r"\DeclarePairedDelimiter": Expander._delimiter,
}
_INPUTS = {r"\input": ".tex", r"\include": ".tex", r"\subfile": ".tex", r"\usepackage": ".sty"}
