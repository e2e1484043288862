"""A page as Markdown that renders on GitHub, in Jupyter and through Pandoc."""

import re
from collections.abc import Callable, Sequence

from symgrad.notation import Style
from symgrad.output.formats.pictures import embedded
from symgrad.output.formats.rows import PrintedRow, set_chain
from symgrad.output.formats.typeset import Typeset, aligned_row, environment
from symgrad.output.formats.words import Maths
from symgrad.output.page import Grid, Heading, Lines, Page, Paragraph, Picture, Verbatim, is_numeric

_ROOM = 50.0  # em, in GitHub's column

# GitHub reads Markdown before maths, so a backslash before a sign is lost, unless it is \\ at the
# end of a line. It also refuses \operatorname. What stands in must be known to Pandoc too.
_ESCAPED = {",": r"\ ", "_": r"\underline{\ }"} | {
    sign: rf"\text{{{twin}}}" for sign, twin in zip("%&#$", "％＆＃＄", strict=True)
}
_SAFER: list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]] = [
    (re.compile(r"\\operatorname\{(\w+)\}"), r"\\mathop{\\mathrm{\1}}"),
    (re.compile(r" \\\\(?:\[1ex\])? "), " \\\\\\\\\n    "),  # indented, a row starts no list
    (re.compile(r"\\(.)"), lambda found: _ESCAPED.get(found[1], found[0])),
    (re.compile(r"(?<![A-Za-z0-9])_"), "_ "),
    (re.compile(r"\]\("), "] ("),
    (re.compile(r"<(?! )"), "< "),
]
_UNSAFE_IN_TEXT = str.maketrans("\\{}$_^%&#<>*`", "＼｛｝＄＿＾％＆＃＜＞∗ˋ")
_ENTITIES = {"\\": "&#92;", "$": r"<span>\$</span>", "<": "&lt;", ">": "&gt;", "&": "&amp;"}


def markdown(
    page: Page,
    style: Style,
    address: Callable[[Picture], str] = embedded,
    room: float | None = None,
) -> str:
    return Markdown(style, address, room).write(page) + "\n"


def _safe(source: str) -> str:
    for pattern, replacement in _SAFER:
        source = pattern.sub(replacement, source)
    return source


class Markdown(Typeset):
    stacks_rows_in_sentences = False  # a row can only end where a line does

    def __init__(self, style: Style, address: Callable[[Picture], str], room: float | None) -> None:
        super().__init__(style, room or _ROOM)
        self.address = address

    def text(self, text: str) -> str:
        text = "".join(c if c.isprintable() else " " for c in text)
        return re.sub(r"[\\$<>&`*_\[\]|~#]", lambda m: _ENTITIES.get(m[0], "\\" + m[0]), text)

    def inline(self, source: str) -> str:
        return "$" + _safe(source.strip()).replace("|", r"\vert{}") + "$"

    def centred(self, rows: Sequence[PrintedRow], boxed: bool = False) -> str:
        body = rows[0].left + rows[0].right
        if len(rows) > 1:
            body = environment("aligned", [aligned_row(row) for row in rows])
        return "$$\n" + _safe(rf"\boxed{{{body}}}" if boxed else body) + "\n$$"

    def heading(self, block: Heading) -> str:
        return f"{'#' * block.level} {self.text(block.text)}"

    def paragraph(self, block: Paragraph) -> str:
        """What would start a list or underline the line above is escaped."""
        return re.sub(r"^(\d+(?=[.)] )|(?=[-+=]))", r"\1\\", self.prose(block.text).strip())

    def lines(self, block: Lines) -> str:
        rows, columned = set_chain(block.steps, self)
        beside = r" && \text{{{}}}" if columned else r" \qquad \text{{{}}}"
        texts = [
            aligned_row(row) + beside.format(self.reason(row)) * bool(row.reason) for row in rows
        ]
        return "$$\n" + _safe(environment("aligned", texts)) + "\n$$"

    def reason(self, row: PrintedRow) -> str:
        """Inside maths no escape survives both readers, so signs become their wide twins."""
        return " ".join(
            "".join(
                f"${span}$" if isinstance(span, Maths) else span.translate(_UNSAFE_IN_TEXT)
                for span in word.spans
            )
            for word in row.reason
        )

    def grid(self, block: Grid) -> str:
        head, *rows = [[self.prose(cell) for cell in row] for row in [block.header, *block.rows]]
        rule = ["--:" if is_numeric(block, at) else "---" for at in range(len(head))]
        return "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *rows])

    def verbatim(self, block: Verbatim) -> str:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
        return f"{fence}{block.language}\n{block.text.rstrip()}\n{fence}"

    def picture(self, block: Picture) -> str:
        caption = self.paragraph(Paragraph(block.caption))
        return f"![{self.text(block.caption)}]({self.address(block)})\n\n{caption}"
