"""A page as a Jupyter notebook, with code cells after it."""

import base64
import json
from collections.abc import Sequence
from typing import Any

from symgrad.notation import Style
from symgrad.output.formats.markdown import Markdown
from symgrad.output.formats.pictures import Album
from symgrad.output.formats.writer import chapters
from symgrad.output.page import Page

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def notebook(page: Page, style: Style, code: Sequence[str] = (), room: float | None = None) -> str:
    """One cell of text for each chapter, with its pictures attached."""
    cells = [_text_cell(chapter, style, room) for chapter in chapters(page)]
    cells += [_cell("code", source) | {"execution_count": None, "outputs": []} for source in code]
    content = {
        "cells": [cell | {"id": f"cell-{number}"} for number, cell in enumerate(cells, 1)],
        "metadata": {"kernelspec": _KERNEL, "language_info": {"name": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(content, indent=1, ensure_ascii=False) + "\n"


def _cell(kind: str, source: str) -> dict[str, Any]:
    lines = [line + "\n" for line in source.strip().split("\n")]
    return {"cell_type": kind, "metadata": {}, "source": [*lines[:-1], lines[-1][:-1]]}


def _text_cell(page: Page, style: Style, room: float | None) -> dict[str, Any]:
    album = Album("", "png")
    cell = _cell("markdown", Markdown(style, lambda p: f"attachment:{album(p)}", room).write(page))
    attached = {
        name: {"image/png": base64.b64encode(png).decode()} for name, png in album.files.items()
    }
    return cell | {"attachments": attached} if attached else cell
