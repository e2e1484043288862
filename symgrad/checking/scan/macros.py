"""Expanding a document's macros and inputs, so that every formula stays on its source line."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from symgrad.checking.scan.conditionals import Conditionals
from symgrad.checking.scan.passages import Passage, failure
from symgrad.checking.scan.tokens import Stream, TexToken
from symgrad.errors import LimitError, SymgradError
from symgrad.notation import atoms

PHYSICS = r"""
\DeclarePairedDelimiter\norm\|\| \DeclarePairedDelimiter\abs||
\def\dd{\mathrm{d}} \def\grad{\nabla} \def\Tr{\operatorname{tr}} \def\tr{\operatorname{tr}}
\def\vb#1{\mathbf{#1}} \def\va#1{\vec{#1}} \def\qty{}
"""
PHYSICS_DERIVATIVES = {r"\pdv": r"\partial", r"\dv": "d"}

_DIFFERENTIAL = re.compile(r"(?:\\[A-Za-z]++|\\[,;!]|[\s{}])*+d(?:\\[,;!]|[\s}])*+#1\}?")

MAX_NESTING = 40
MAX_EXPANDED_TOKENS = 1_000_000
MAX_INPUTS = 200


class Macro(NamedTuple):
    body: list[TexToken]
    arity: int = 0
    default: list[TexToken] | None = None  # of the first argument, if that is optional
    starred: bool = False  # whether a * may follow the name


Macros = Mapping[str, Macro]


class Expander:
    """Macros are shared by all the sources that one expander reads.

    `load` gives the source that an \\input names, or raises a SymgradError.
    """

    def __init__(self, load: Callable[[str, str], Passage], shared: Macros) -> None:
        self.load = load
        # A course's macro that drops its argument, as for hidden solutions, must not hide work.
        kept = {name: m for name, m in shared.items() if not m.arity or "#" in _text(m.body)}
        self.macros = ChainMap({}, kept)
        self.conditionals = Conditionals(self._own_meaning)
        self.hidden: set[str] = set()  # the beginnings of environments that are not typeset
        self.endless: set[str] = set()
        self.ended = False
        self.tokens_left, self.inputs_left = MAX_EXPANDED_TOKENS, MAX_INPUTS

    def expand(self, source: Passage, is_tex: bool) -> list[Passage]:
        """What is typeset of a source, with macros written out; in pieces if it inputs files."""
        stream, has_begun = Stream(source, is_tex), False
        pieces: list[Passage] = []
        written: list[TexToken] = []
        while stream.stack and not self.ended:
            token = stream.stack.pop()
            text = token.text
            if text[0] != "\\" or token.depth < 0:
                written.append(token)
            elif text in _DEFINERS:
                _DEFINERS[text](self, stream)
                written.append(token._replace(text=" "))  # or $\def…$ would become $$
            elif text in self.hidden:
                stream.skip_past(text.replace("begin", "end", 1))
            elif text in self.macros:
                stream.stack += reversed(self._call(token, stream) or [token._replace(text=" ")])
            elif self.conditionals.obeys(text, stream):
                written.append(token._replace(text=" "))
            elif text in PHYSICS_DERIVATIVES:
                stream.stack += reversed(physics_derivative(token, stream))
            elif text in _INPUTS:
                pieces += [_joined(source, written), *self._input(token, stream, source, is_tex)]
                written = []
            elif text == r"\begin{document}" and is_tex:
                pieces, written, has_begun = [], [], True
            elif text == r"\end{document}" and is_tex:
                self.ended = not has_begun  # a subfile ends only itself
                break
            elif text == r"\endinput":
                stream.stack = [rest for rest in stream.stack if rest.line == token.line]
            else:
                written.append(token)
        return [*pieces, _joined(source, written)]

    def _own_meaning(self, name: str) -> str | None:
        macro = self.macros.maps[0].get(name)
        return _text(macro.body) if macro else None

    def _call(self, name: TexToken, stream: Stream) -> list[TexToken]:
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
        if macro.arity == 1 and _DIFFERENTIAL.fullmatch(_text(macro.body)):
            arguments = [_grouped(arguments[0])]
        numbered = {f"#{number}": tokens for number, tokens in enumerate(arguments, 1)}
        tokens: list[TexToken] = []
        for text, _, depth in macro.body:
            own = TexToken(
                text.replace("##", "#"), name.line, depth if depth < 0 else name.depth + 1
            )
            found = numbered.get(text, (own,))
            self.tokens_left -= 1 + len(found) + len(text) // 10
            if self.tokens_left < 0:
                raise LimitError(
                    f"Line {name.line}: macros expand to more than {MAX_EXPANDED_TOKENS:,} "
                    f"tokens. Check the definition of {name.text}."
                )
            tokens += found
        return tokens

    def _input(
        self, command: TexToken, stream: Stream, source: Passage, is_tex: bool
    ) -> Iterator[Passage]:
        suffix = _INPUTS[command.text]
        for name in _names(command, stream):
            self.inputs_left -= 1
            if self.inputs_left < 0:
                raise LimitError(f"More than {MAX_INPUTS} files are input. Does one input itself?")
            try:
                loaded = self.load(name.strip(), suffix)
            except SymgradError as error:
                self.inputs_left += 1
                if suffix == ".tex" and command.text != r"\InputIfFileExists":
                    yield _joined(source, [_failure(command, str(error))])
                continue
            pieces = self.expand(loaded, is_tex or loaded.file.endswith((".tex", ".sty")))
            yield from pieces if suffix == ".tex" else ()

    def _document_command(self, stream: Stream) -> None:
        """Of xparse's kinds of argument, only the mandatory one is known."""
        name, kinds, body = stream.word(), stream.word().split(), stream.argument()
        if set("".join(kinds)) <= {"m"}:
            self.macros[name] = Macro(body, len("".join(kinds)))

    def _hide(self, stream: Stream) -> None:
        self.hidden.add(f"\\begin{{{stream.word()}}}")

    def _show(self, stream: Stream) -> None:
        self.hidden.discard(f"\\begin{{{stream.word()}}}")

    def _newif(self, stream: Stream) -> None:
        self.conditionals.switches[stream.word()] = False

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
        if other in self.conditionals.switches:
            self.conditionals.switches[name] = self.conditionals.switches[other]
        else:
            self.macros[name] = self.macros.get(other) or Macro([TexToken(other or " ", 0, -1)])

    def _operator(self, stream: Stream) -> None:
        stream.takes("*")
        name = stream.word()
        self.macros[name] = Macro(
            [*_fixed(r"\operatorname", "{"), *stream.argument(), *_fixed("}")]
        )

    def _delimiter(self, stream: Stream) -> None:
        name, opener, closer = stream.word(), stream.argument(), stream.argument()
        self.macros[name] = _delimited(opener, _fixed("#2"), closer, 1)

    def _delimiter_with_body(self, stream: Stream) -> None:
        name, arity = stream.word(), _arity(stream)
        opener, closer, inside = stream.argument(), stream.argument(), stream.argument()
        # The optional size comes first, so every parameter moves up by one.
        inside = [
            t._replace(text=re.sub(r"#(\d)", lambda m: f"#{int(m[1]) + 1}", t.text)) for t in inside
        ]
        self.macros[name] = _delimited(opener, inside, closer, arity)


def _delimited(
    opener: list[TexToken], inside: list[TexToken], closer: list[TexToken], arity: int
) -> Macro:
    body = [*_fixed(r"\left"), *opener, *_fixed(" "), *inside, *_fixed(" ", r"\right"), *closer]
    return Macro(body, arity + 1, default=[], starred=True)


def _arity(stream: Stream) -> int:
    digits = _text(stream.optional() or []).strip()
    return int(digits) if re.fullmatch("[0-9]", digits) else 0


def _signature_and_body(stream: Stream) -> Macro:
    arity, default = _arity(stream), stream.optional()
    return Macro(stream.argument(), arity, default)


def _text(tokens: list[TexToken]) -> str:
    return "".join(token.text for token in tokens)


def _grouped(argument: list[TexToken]) -> list[TexToken]:
    """With its braces, which alone tell how far a d before it reaches."""
    is_long = len(atoms(_text(argument).strip())) > 1
    return [*_fixed("{"), *argument, *_fixed("}")] if is_long else argument


def _names(command: TexToken, stream: Stream) -> list[str]:
    """The files that a command of `_INPUTS` asks for."""
    stream.optional()
    folder = stream.word().rstrip("/") + "/" if command.text.endswith("import") else ""
    if stream.takes("{"):
        return (folder + _text(stream.until("}"))).split(",")
    return stream.stack.pop().text.split()[:1] if stream.stack else []


def _fixed(*texts: str) -> list[TexToken]:
    return [TexToken(text, 0, -1) for text in texts]


def _failure(token: TexToken, reason: str) -> TexToken:
    return TexToken(failure(reason), token.line, -1)


def _joined(source: Passage, tokens: list[TexToken]) -> Passage:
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
    **dict.fromkeys((r"\NewDocumentCommand", r"\RenewDocumentCommand"), Expander._document_command),
    **dict.fromkeys((r"\excludecomment", r"\lstnewenvironment"), Expander._hide),
    r"\includecomment": Expander._show,
    r"\newif": Expander._newif,
    r"\providecommand": Expander._providecommand,
    r"\let": Expander._let,
    r"\DeclareMathOperator": Expander._operator,
    r"\DeclarePairedDelimiter": Expander._delimiter,
    r"\DeclarePairedDelimiterX": Expander._delimiter_with_body,
}
_INPUTS = {
    **dict.fromkeys(r"\input \include \subfile \import \subimport".split(), ".tex"),
    **dict.fromkeys((r"\usepackage", r"\RequirePackage"), ".sty"),
    r"\InputIfFileExists": ".tex",
}


def physics_derivative(name: TexToken, stream: Stream) -> list[TexToken]:
    r"""\pdv[n]{f}{x}, \pdv{f}{x}{y} or the operator \pdv{x}, as a fraction."""

    def own(*texts: str) -> list[TexToken]:
        return [TexToken(text, name.line, -1) for text in texts]

    stream.takes("*")
    order, groups = stream.optional(), [stream.argument()]
    while len(groups) < 3 and stream.takes("{"):
        groups.append(stream.until("}"))
    body, *variables = groups if groups[1:] else [[], *groups]
    sign = own(PHYSICS_DERIVATIVES[name.text], " ")
    raised = [*own("^", "{"), *order, *own("}")] if order else []
    top = [*sign, *(own("^2 ") if variables[1:] else raised), *body]
    bottom = [token for variable in variables for token in (*sign, *variable, *raised, *own(" "))]
    return [*own(r"\frac", "{"), *top, *own("}", "{"), *bottom, *own("}")]
