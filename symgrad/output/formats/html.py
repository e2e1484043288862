"""A page as HTML with MathML: no script, no font to fetch, nothing from the network."""

import re
from collections.abc import Sequence
from html import escape
from importlib.resources import files

from math_core import LatexToMathML

from symgrad.notation import Style
from symgrad.output.formats.pictures import embedded
from symgrad.output.formats.rows import PrintedRow, set_chain
from symgrad.output.formats.typeset import Typeset
from symgrad.output.page import (
    SIGNS,
    Grid,
    Heading,
    Lines,
    Marked,
    Page,
    Paragraph,
    Picture,
    Verbatim,
    is_numeric,
)

_ROOM = 44.0  # em; page.css gives a little more
_CONVERTER = LatexToMathML()


def stylesheet() -> str:
    """Its rules reach only into the element of class "symgrad"."""
    return files(__package__).joinpath("page.css").read_text(encoding="utf-8")


def html(page: Page, style: Style, document: bool = True, room: float | None = None) -> str:
    """A whole file, or only the element that `stylesheet` styles."""
    blocks = Html(style, room or _ROOM).write(page)
    body = f'<article class="symgrad">\n{blocks}\n</article>\n'
    if not document:
        return body
    title = next((block.text for block in page if isinstance(block, Heading)), "symgrad")
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>\n{stylesheet()}</style>\n</head>\n"
        f"<body>\n{body}</body>\n</html>\n"
    )


def _mathml(source: str) -> str:
    # Browsers set wide spaces round \big brackets, and the converter knows no invisible \bigg one.
    source = re.sub(r"\\big[lr]|\\biggl\.", "", source)
    source = source.replace(r"\\[1ex]", r"\\")  # it would print the gap; page.css sets one
    return _CONVERTER.convert_with_local_state(source, displaystyle=False)


def _large(source: str) -> str:
    return source and _mathml(r"\displaystyle " + source)


class Html(Typeset):
    def text(self, text: str) -> str:
        return escape(text)

    def inline(self, source: str) -> str:
        return _mathml(source)

    def centred(self, rows: Sequence[PrintedRow], boxed: bool = False) -> str:
        return self._aligned(rows, "boxed" if boxed else "plain")

    def _aligned(self, rows: Sequence[PrintedRow], kind: str) -> str:
        """A grid of two columns, or of three if the reasons have one of their own."""
        cells = []
        for row in rows:
            right = _large(row.right and r"\qquad " * row.hangs + "{}" + row.right)
            reason = f'<span class="reason">{self.reason(row)}</span>' * bool(row.reason)
            inside, beside = ("", f"<div>{reason}</div>") if kind == "columned" else (reason, "")
            left = f'<div class="left">{_large(row.left)}</div>'
            cells.append(f'{left}<div class="right">{right}{inside}</div>{beside}')
        return (
            f'<div class="maths"><div class="rows {kind}">\n' + "\n".join(cells) + "\n</div></div>"
        )

    def heading(self, block: Heading) -> str:
        return f"<h{block.level}>{escape(block.text)}</h{block.level}>"

    def paragraph(self, block: Paragraph) -> str:
        tone = "" if block.tone == "plain" else f' class="{block.tone}"'
        return f"<p{tone}>{self.prose(block.text)}</p>"

    def lines(self, block: Lines) -> str:
        rows, columned = set_chain(block.steps, self)
        return self._aligned(rows, "columned" if columned else "flush")

    def grid(self, block: Grid) -> str:
        return "\n".join(map(self._table, self.narrow_grids(block)))

    def _table(self, block: Grid) -> str:
        sides = [' class="number"' * is_numeric(block, at) for at in range(len(block.header))]

        def row(tag: str, cells: Sequence[str]) -> str:
            inner = (
                f"<{tag}{side}>{self.prose(cell)}</{tag}>"
                for cell, side in zip(cells, sides, strict=True)
            )
            return f"<tr>{''.join(inner)}</tr>\n"

        head = f"<thead>{row('th', block.header)}</thead>\n" * any(block.header)
        body = "".join(row("td", cells) for cells in block.rows)
        return f'<div class="table"><table>\n{head}<tbody>\n{body}</tbody></table></div>'

    def verbatim(self, block: Verbatim) -> str:
        return f"<pre><code>{escape(block.text)}</code></pre>"

    def marked(self, block: Marked) -> str:
        rows = []
        for line in block.lines:
            notes = "".join(
                f'<small class="{status.replace(" ", "-")}">{self.prose(note)}</small>'
                for status, note in line.notes
            )
            rows.append(
                f'<div class="{line.status.replace(" ", "-")}"><span>{line.number or ""}</span>'
                f'<b title="{line.status}">{SIGNS.get(line.status, "")}</b>'
                f"<code>{escape(line.text)}</code>{notes}</div>\n"
            )
        return f'<div class="marked">\n{"".join(rows)}</div>'

    def picture(self, block: Picture) -> str:
        return (
            f'<figure><img src="{embedded(block)}" alt="{escape(block.caption)}">\n'
            f"<figcaption>{self.prose(block.caption)}</figcaption></figure>"
        )
