"""Where a result goes: the terminal, JSON or a file."""

from __future__ import annotations

import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from symgrad.cli.inputs import together

if TYPE_CHECKING:
    from symgrad.output import Printable

_WIDEST = 120
_LOG_SECONDS = 3

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of text.")
_file_options = together(
    click.option(
        "-o",
        "--output",
        "path",
        metavar="FILE",
        type=click.Path(path_type=Path),
        help="Save as .tex, .md, .html, .pdf, .docx, .ipynb, .py or .txt.",
    ),
    click.option("--document", is_flag=True, help="Make a .tex file whole, not a fragment."),
    click.option("--bold", is_flag=True, help="Set vectors and matrices in bold."),
    click.option(
        "--transpose",
        type=click.Choice(["top", "T", "sans", "intercal"]),
        default="top",
        help="The transpose sign.",
    ),
    click.option("--shapes", is_flag=True, help="Write shapes under the factors of a result."),
    click.option("--width", metavar="W", help="Fit lines to a column, a slide, or a number of em."),
)


@dataclass(frozen=True)
class Output:
    """The file that was asked for, if any, and its style."""

    path: Path | None
    document: bool
    bold: bool
    transpose: str
    shapes: bool
    width: str | None

    def save(self, result: Printable) -> None:
        if self.path is not None:
            result.save(
                self.path,
                document=self.document,
                bold=self.bold,
                transpose=self.transpose,
                shapes=self.shapes,
                width=self.width,
            )
            wrote(self.path)


def output_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options of `Output`, as one argument `output`."""

    @wraps(command)
    def gathered(**options: Any) -> None:
        output = Output(*[options.pop(field.name) for field in fields(Output)])
        if output.path is None and output != Output(None, False, False, "top", False, None):
            raise click.UsageError(
                "--document, --bold, --transpose, --shapes and --width go with -o FILE."
            )
        command(output=output, **options)

    return _file_options(gathered)


def spare_inputs(target: Path | None, inputs: Iterable[str | Path]) -> None:
    """Refuse to write over a file that is being read, or that a document among them inputs."""
    if target is None or not os.path.exists(target):
        return
    from symgrad import checking, output

    paths = [Path(source) for source in inputs if os.path.isfile(source)]
    output.spare_inputs(target, paths)
    output.spare_inputs(target, (part for path in paths for part in checking.inputs_of(path)))


def wrote(path: Path) -> None:
    click.echo(f"Wrote {path}", err=True)


def show(result: Any, as_json: bool = False) -> None:
    if as_json:
        click.echo(json.dumps(result.to_dict(), indent=2, ensure_ascii=False))
    elif sys.stdout.isatty():
        click.echo(result.text(min(shutil.get_terminal_size().columns - 1, _WIDEST)))
    else:
        click.echo(result.text())


def progress(noun: str) -> Callable[[int, int], None]:
    """Counts on one line of a terminal. In a log, it adds a line every few seconds."""
    last = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal last
        line = f"{done} of {total} {noun}"
        if sys.stderr.isatty():
            click.echo(f"{line if done < total else ' ' * len(line)}\r", err=True, nl=False)
        elif time.monotonic() > last + _LOG_SECONDS:
            click.echo(line, err=True)
            last = time.monotonic()

    return report
