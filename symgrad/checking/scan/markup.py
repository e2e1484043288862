"""Finding the maths and the headings in LaTeX and in Markdown."""

import re
from collections.abc import Iterator
from dataclasses import replace

from symgrad.checking.scan.displays import rows, without_numbering
from symgrad.checking.scan.passages import Kind, Passage, blanked, group_end

_DISPLAYS = (
    "equation|align|aligned|gather|multline|flalign|eqnarray|displaymath|dmath|split"
    "|alignat|IEEEeqnarray|empheq"
)
_OPENER = re.compile(
    rf"(?P<environment>\\begin\{{(?P<name>(?:{_DISPLAYS})\*?)\}}"
    r"(?:(?:(?<=at\})|(?<=at\*\})|(?<=EEEeqnarray\})|(?<=EEEeqnarray\*\})|(?<=empheq\}))(?:\[[^\]\n]*\])?\{[^{}]*\})?)"
    r"|(?P<delimiter>\$\$|\\\[|\\\(|\\begin\{math\})|(?P<dollar>\$)|(?P<group>\\ensuremath(?=\{))"
    r"|(?P<section>\\(?:(?:sub)*(?:section|paragraph)|chapter|frametitle)\*?(?:\[[^\]\n]*\])?\s*(?=\{))"
    r"|(?P<problem>\\(?:question|problem)\b|\\begin\{(?:problem|exercise|question|example)\*?\})"
    r"|(?P<hashes>^ {0,3}#{1,6} .*$)|\\.",
    re.MULTILINE,
)
_CLOSERS: dict[str, tuple[str, Kind]] = {
    "$$": ("$$", "display"),
    "\\[": ("\\]", "display"),
    "\\(": ("\\)", "inline"),
    "\\begin{math}": ("\\end{math}", "inline"),
}
# Inline maths ends with its paragraph, so that one stray $ cannot turn the rest inside out.
_INLINE = re.compile(r"((?:\\(?:text|mbox)\{[^{}]*\}|\\.|[^$\\\n]|\n(?![ \t]*\n))++)\$", re.DOTALL)
_PRICE = re.compile(r"\d(?=[^$]*\s[a-z]{2,}\b)[^\\=^_$]*\s")  # what lies between "$5 or $6"
_COMMANDS = re.compile(
    r"\\(?:begin|end|label|ref|eqref|cite[a-z]*|[hv]space\*?|includegraphics(?:\[[^\]\n]*\])?)"
    r"\{[^{}]*\}|\\[A-Za-z@]+\*?|\\[^%&#_$]|(?<!\\)%(?=\s|$)|[{}~]"
)


def passages(source: Passage) -> Iterator[Passage]:
    """Cut up text whose macros are expanded. Each display's rows get its position as `block`."""
    text, position, start, line = source.text, 0, 0, source.line
    absent: set[str] = set()  # closers that do not come again

    def take(kind: Kind, begin: int, end: int) -> Passage:
        nonlocal start, line
        line += text.count("\n", start, begin)
        start = begin
        return replace(source, text=text[begin:end], line=line).part(kind)

    prose_start = 0
    while opener := _OPENER.search(text, position):
        found = _extent(text, opener, absent)
        position = opener.end()
        if found:
            kind, begin, end, position = found
            yield _words(take("prose", prose_start, opener.start()))
            yield from _finished(replace(take(kind, begin, end), block=begin + 1))
            prose_start = position
    yield _words(take("prose", prose_start, len(text)))


def _extent(
    text: str, opener: re.Match[str], absent: set[str]
) -> tuple[Kind, int, int, int] | None:
    """What an opener starts: its kind, the span of its content, and where reading goes on."""
    begin = opener.end()
    match opener.lastgroup:
        case "hashes" | "problem":
            return "heading", opener.start(), begin, begin
        case "section" | "group":
            end = group_end(text, begin)
            return "heading" if opener["section"] else "inline", begin + 1, end - 1, end
        case "dollar":
            inline = _INLINE.match(text, begin)
            if inline and not _PRICE.fullmatch(inline[1]):
                return "inline", begin, inline.end(1), inline.end()
        case "environment" | "delimiter":
            closer, kind = _CLOSERS.get(opener[0], (f"\\end{{{opener['name']}}}", "display"))
            end = -1 if closer in absent else text.find(closer, begin)
            if end >= 0:
                return kind, begin, end, end + len(closer)
            # What is never closed runs to the end of its paragraph.
            absent.add(closer)
            gap = _PARAGRAPH_END.search(text, begin)
            end = gap.start() if gap else len(text)
            return kind, begin, end, end
    return None


_PARAGRAPH_END = re.compile(r"\n[ \t]*\n")


def _finished(passage: Passage) -> Iterator[Passage]:
    if passage.kind == "heading":
        words = _words(passage)
        yield replace(words, text=words.text.strip("# ") or "Problem", block=0)
    elif passage.kind == "inline" and not re.match(r"\\begin\{(align|split|gather)", passage.text):
        yield replace(without_numbering(passage), block=0)
    else:
        for row in rows(passage):
            yield from passages(replace(row, block=0)) if row.kind == "prose" else [row]


def _words(prose: Passage) -> Passage:
    text = re.sub(r"[ \t]+", " ", _COMMANDS.sub(blanked, prose.text))
    return replace(prose, text=text).part(prose.kind)


_FENCE = re.compile(
    r"^[ \t]*(?P<fence>`{3,}+|~{3,}+)[ \t]*(?P<info>[^\n]*)(?P<body>\n.*?)??"
    r"(?:\n[ \t]*(?P=fence)[`~]*[ \t]*$|\Z)",
    re.MULTILINE | re.DOTALL,
)
_NOT_TEXT = re.compile(r"<!--.*?(?:-->|\Z)|(?<![$`])`[^`\n]{1,400}`(?![$`])", re.DOTALL)
# One such line in the middle of a paragraph may be a row that starts with "greater than".
_QUOTATION = re.compile(r"(?m)(?:\A|(?<=\n\n)|^(?=>.*\n>))(?: {0,3}>.*(?:\n|\Z))+")
_ESCAPES = {
    "$`": "$", "`$": "$", "&lt;": "<", "&gt;": ">", "&amp;": "&", "\\_": "_", "\\*": "*",
    "\\\\\\\\": "\\\\",
}  # fmt: skip


def without_markdown(text: str) -> str:
    """Markdown as TeX would read it: no code, no comments, and math fences as displays."""

    def fence(match: re.Match[str]) -> str:
        if match["info"].strip(" {}") in ("math", "latex", "tex") and match["body"]:
            marked = re.search(r"\$|\\\[", match["body"])
            return match["body"] + "\n" if marked else f"$${match['body']}\n$$"
        return blanked(match)

    text = _QUOTATION.sub(lambda match: re.sub(r"(?m)^[ >]*>", "", match[0]), text)
    text = _NOT_TEXT.sub(blanked, _FENCE.sub(fence, text))
    return re.sub("|".join(map(re.escape, _ESCAPES)), lambda match: _ESCAPES[match[0]], text)
