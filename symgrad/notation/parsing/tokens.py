"""Plain text, Unicode and LaTeX become one stream of tokens."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from symgrad.errors import LimitError, NotationError
from symgrad.notation.lexicon import ACCENTS, FUNCTION_WORDS, GREEK, QUALITY, SIGNS, letter_name

MAX_LENGTH = 100_000
MAX_NESTING = 100

TOUCHING, SPACED, APART, FAR = range(4)  # nothing, white space, \, and \quad before a token


class Token(NamedTuple):
    """`kind` is "number", "word" (letters that may be a product), "name", "sign", "quality",
    "remark", "begin" or "end" (of an environment), or "stop" after the last token."""

    kind: str
    text: str
    at: int
    gap: int = TOUCHING
    font: str = ""  # or, for a bar, the side of the bracket: "left" or "right"


_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵁⱽᵂᵅᵝᵞᵟᶿᵠˣ"
_SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓᵦᵧᵨᵩ"
_FRACTIONS = "½⅓⅔¼¾⅕⅙⅛"
_LINK = r"(?:(?:is|are|be|has|have|with|of)\s+(?:an?\s+)?)?"
_KEYWORDS = (
    r"subject\s+to|such\s+that|s\.\s?t\.|for\s+(?:all|each|every)|"
    r"in|if|and|succeq|succ|for|where|with|otherwise|else|at(?=\s+[^\s=]+\s*=|\s*$)"
)
_SIGN = "|".join(
    re.escape(sign)
    for sign in sorted(SIGNS, key=len, reverse=True)
    if not re.fullmatch(r"\\?[A-Za-z]+", sign)
)
_PATTERN = re.compile(
    rf"""(?P<space>[ \t\r\u00a0\u2000-\u200b\u202f]+
        |(?:j?np|numpy|math|torch)\.(?:linalg\.)?(?=[a-z]))
    |(?P<method>\.(?=[a-z]{{3,}}\())
    |(?P<newline>\n)
    |(?P<number>(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+(?![A-Za-z^_]))?)
    |(?P<quality>(?<![^\s{{,]){_LINK.replace(" ", "[ ]")}(?P<phrase>(?-x:{QUALITY}))(?![(_^]))
    |(?P<keyword>(?<![^\s{{,)\]])(?:{_KEYWORDS})(?![^\s}},.;]))
    |(?P<quoted>`[^`\n]+`|"[^"\n]+"|'fro')
    |(?P<word>[A-Za-z]+(?:_(?:hat|bar|tilde|star)(?![A-Za-z]))?)
    |(?P<thin>\\mkern[-0-9.]+mu|\\(?:neg)?(?:thin|med|thick)space
        |(?<=\\\\)\[-?[0-9.]+[ ]?[a-z][a-z]\]|\\[,;:!> \n]|~|\$)
    |(?P<command>\\[A-Za-z]+\*?)
    |(?P<transposed>\.T(?![A-Za-z])|⁻?ᵀ)
    |(?P<raised>⁽[{_SUPERSCRIPTS}]*?⁾|[{_SUPERSCRIPTS}]+)
    |(?P<lowered>[{_SUBSCRIPTS}]+(?:,[{_SUBSCRIPTS}]+)*)
    |(?P<fraction>[{_FRACTIONS}])
    |(?P<sign>{_SIGN})
    |(?P<other>.[\u0300-\u036f]?)""",
    re.VERBOSE | re.DOTALL,
)
_ARGUMENT = re.compile(r"\s*(\\[A-Za-z]+|[^\s}])")
_STOP_AS_DOT = re.compile(r"(?<=[\w)])\.(?:\(|[^\W\d_](?![a-z.]))")  # w.x
_BRACE = re.compile(r"\\.|[{}]")
_SIZED = re.compile(r"left|right|middle|[bB]igg?[lrm]?")
_BOLD = {
    "mathbf",
    "boldsymbol",
    "bm",
    "pmb",
    "vec",
    "bold",
    "symbf",
    "mathbfit",
    "underline",
    "vect",
    "mat",
}
_DECORATIVE = {"mathcal", "mathscr", "mathfrak", "mathbb", "mathbbm", "mathds", "Bbb"}
_UPRIGHT = {"mathrm", "operatorname", "mathsf", "mathit", "mathtt", "mathop"}
_TEXT = {"text", "textrm", "textit", "textbf", "textsf", "texttt", "textnormal", "mbox", "emph"}
_UNSEEN = set(
    "displaystyle textstyle scriptstyle limits nolimits nonumber notag bf rm it cal boxed "
    "alert cancel bcancel xcancel "
    "ensuremath mathstrut allowbreak mathbin mathrel mathord smash hline qedhere".split()
)
_UNSEEN_WITH_ARGUMENT = set(
    "cancelto label tag color textcolor hspace phantom vphantom hphantom".split()
)


def tokenize(source: str) -> list[Token]:
    if len(source) > MAX_LENGTH:
        raise LimitError(f"The text has more than {MAX_LENGTH:,} characters. Split it up.")
    scanner = _Scanner(source)
    scanner.scan(0, len(source))
    return [*scanner.tokens, Token("stop", "", len(source.rstrip()), SPACED)]


class _Scanner:
    def __init__(self, source: str) -> None:
        self.source = source
        self.tokens: list[Token] = []
        self.gap = TOUCHING
        self.side = ""
        self.depth = 0

    def add(self, kind: str, text: str, at: int, font: str = "") -> None:
        self.tokens.append(Token(kind, text, at, self.gap, font or self.side))
        self.gap, self.side = TOUCHING, ""

    def scan(self, position: int, end: int) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise LimitError(f"The formula nests more than {MAX_NESTING} levels deep.")
        while position < end and (match := _PATTERN.match(self.source, position, end)):
            if match.lastgroup == "command":
                position = self.command(match[0][1:].rstrip("*"), position, match.end())
            else:
                getattr(self, f"read_{match.lastgroup}")(match[0], position)
                position = match.end()
        self.depth -= 1

    def read_space(self, text: str, at: int) -> None:
        self.gap = max(self.gap, SPACED)

    def read_thin(self, text: str, at: int) -> None:
        self.gap = max(self.gap, SPACED if text in ("\\!", "$") else APART)

    def read_newline(self, text: str, at: int) -> None:
        self.add("sign", "\n", at)
        self.gap = SPACED

    def read_number(self, text: str, at: int) -> None:
        self.add("number", text, at)

    def read_quality(self, text: str, at: int) -> None:
        self.add("quality", re.sub(f"^{_LINK}", "", text), at)

    def read_keyword(self, text: str, at: int) -> None:
        usual = {"s": "subject to", "e": "otherwise", "f": "for"}
        self.add(
            "sign",
            "where" if text == "with" else text if "succ" in text else usual.get(text[0], text),
            at,
        )

    def read_quoted(self, text: str, at: int) -> None:
        self.add("name", text[1:-1], at, "quoted")

    def read_word(self, text: str, at: int) -> None:
        self.add("name" if "_" in text else "word", text, at)

    def read_sign(self, text: str, at: int) -> None:
        sign = SIGNS[text]
        if text == "<-" and self.source[at + 2 : at + 3].strip():  # x<-1 compares
            self.add("sign", "<", at)
            sign = "-"
        elif self.side and sign in "<>":
            sign = "⟨" if sign == "<" else "⟩"
        elif self.side and sign == ".":
            sign = "\\" + self.side + "."
        elif _STOP_AS_DOT.match(self.source, at):
            sign = "·"
        self.add("sign", sign, at)

    def read_method(self, text: str, at: int) -> None:
        if self.side:
            self.read_sign(text, at)
        else:
            self.add("sign", ".method", at)

    def read_transposed(self, text: str, at: int) -> None:
        self.script("^", "-⊤" if text[0] == "⁻" else "⊤", at)

    def read_raised(self, text: str, at: int) -> None:
        self.script("^", text, at)

    def read_lowered(self, text: str, at: int) -> None:
        self.script("_", text, at)

    def read_fraction(self, text: str, at: int) -> None:
        self.insert(f"({text})", at)

    def script(self, sign: str, text: str, at: int) -> None:
        self.insert(f"{sign}{{{text}}}", at)

    def insert(self, text: str, at: int) -> None:
        for token in tokenize(unicodedata.normalize("NFKC", text))[:-1]:
            self.add(token.kind, token.text, at)

    def read_other(self, text: str, at: int) -> None:
        letter, *marks = list(unicodedata.normalize("NFD", text))
        style = unicodedata.name(letter, "")
        font = "\\mathbb" if "DOUBLE-STRUCK" in style else "bold" if "BOLD" in style else ""
        if letter in ACCENTS and self.tokens and self.tokens[-1].kind in ("word", "name"):
            last = self.tokens.pop()
            cut = len(last.text) - 1 if last.kind == "word" and last.text not in GREEK else 0
            self.tokens += [last._replace(text=last.text[:cut])] if cut else []
            self.gap = TOUCHING if cut else last.gap
            self.add("name", f"{last.text[cut:]}_{ACCENTS[letter]}", last.at + cut)
        elif font and letter.isdigit():
            self.add("number", letter_name(letter), at, font)
        elif letter in "ΣΠ" and not marks:
            self.add("name", letter_name(letter), at, "operator")
        elif letter.isalpha() and marks and marks[0] in ACCENTS:
            self.add("name", f"{letter_name(letter)}_{ACCENTS[marks[0]]}", at, font)
        elif letter.isalpha():
            self.add("name", letter_name(text) if len(text) == 1 else text, at, font)
        else:
            raise NotationError(f"The sign {text!r} is not part of the notation.", self.source, at)

    def command(self, name: str, at: int, after: int) -> int:
        """Read one LaTeX command, and give the position after it."""
        if self.source[after - 1] == "*" and name not in ("operatorname", "tag", "hspace"):
            after -= 1
        if name in ("lvert", "lVert", "rvert", "rVert"):
            self.side = "left" if name[0] == "l" else "right"
        if "\\" + name in SIGNS:
            self.add("sign", SIGNS["\\" + name], at)
        elif name == "R":
            self.add("name", name, at, "\\mathbb")
        elif name.removeprefix("var") in GREEK:
            self.add("name", name.removeprefix("var"), at)
        elif name in FUNCTION_WORDS or name in ("lim", "arg"):
            self.add("name", name, at, "upright")
        elif _SIZED.fullmatch(name):
            sides = {"left": "left", "right": "right", "l": "left", "r": "right"}
            self.side = sides.get(name) or sides.get(name[-1], "")
            self.side = self.side or "any" * self.source.startswith(("<", ">"), after)
        elif name in ("quad", "qquad", "enspace", "hfill"):
            self.gap = FAR
        elif name not in _UNSEEN:
            return self.command_with_argument(name, at, after)
        return after

    def command_with_argument(self, name: str, at: int, after: int) -> int:
        groups = (_BOLD, _DECORATIVE, _UPRIGHT, _TEXT, _UNSEEN_WITH_ARGUMENT, ACCENTS)
        if name not in ("begin", "end") and not any(name in group for group in groups):
            raise NotationError(f"The command \\{name} is not one that I know.", self.source, at)
        start, end, after = self.argument(at, after)
        content = self.source[start:end].strip()
        if name in ("begin", "end"):
            self.add(name, content.rstrip("*"), at)
            if name == "begin" and content == "array":
                return self.argument(at, after)[2]
        elif name in _TEXT or name in _UPRIGHT:
            self.upright(content, at, start, end, is_text=name in _TEXT)
        elif name not in _UNSEEN_WITH_ARGUMENT:
            self.styled(name, at, start, end)
        return after

    def argument(self, at: int, position: int) -> tuple[int, int, int]:
        """Where a command's argument starts and ends, and where the text goes on."""
        match = _ARGUMENT.match(self.source, position)
        if match and match[1] != "{":
            inner = match[1][1:]
            nested = inner in _BOLD or inner in ACCENTS or inner in _DECORATIVE
            if nested and self.source.count("\\", at, position) < MAX_NESTING:
                end = self.argument(at, match.end())[2]
                return match.start(1), end, end
            return match.start(1), match.end(), match.end()
        for closing in self.closings(match.start(1)) if match else ():
            return self.source.index("{", position) + 1, closing, closing + 1
        raise NotationError("This command needs an argument in braces.", self.source, at)

    def closings(self, opening: int) -> Iterator[int]:
        depth = 0
        for brace in _BRACE.finditer(self.source, opening):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if depth == 0:
                yield brace.start()

    def upright(self, content: str, at: int, start: int, end: int, is_text: bool) -> None:
        word = re.sub(r"\\[,;!]|(?<=arg) ", "", content).replace("\\_", "_")
        if re.fullmatch(rf"(?:(?:{_KEYWORDS}|{_LINK}{QUALITY})[\s,.]*)+", content):
            for match in re.finditer(rf"{_LINK}({QUALITY})|(?:{_KEYWORDS})(?![a-z])", content):
                (self.read_quality if match[1] else self.read_keyword)(match[0], at)
        elif re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", word):
            self.add("name", word, at, "text" if is_text and len(word) > 1 else "upright")
        elif is_text and re.match(r"(?:if|for) .*\$", content) or not is_text:
            self.scan(start, end)
        elif content.strip(",.;: "):
            self.add("remark", content, at)
        elif "," in content:
            self.add("sign", ",", at)

    def styled(self, command: str, at: int, start: int, end: int) -> None:
        first = len(self.tokens)
        self.scan(start, end)
        inside = [i for i in range(first, len(self.tokens)) if self.tokens[i].kind != "sign"]
        if command in ACCENTS:
            token = self.tokens[inside[0]] if inside else None
            if not token or token.kind == "number" or (token.kind == "word" and token.text[1:]):
                raise NotationError("An accent goes on one letter.", self.source, at)
            accented = f"{token.text}_{ACCENTS[command]}"
            self.tokens[inside[0]] = token._replace(kind="name", text=accented)
            return
        font = "bold" if command in _BOLD else "\\mathbb" if "b" in command else "\\" + command
        is_formula = any(token.text in "+-=" for token in self.tokens[first:])  # set off in bold
        for i in () if is_formula and font == "bold" else inside:
            if i == first or self.tokens[i - 1].text not in ("_", "^"):
                self.tokens[i] = self.tokens[i]._replace(font=font.replace("mathds", "mathbb"))
