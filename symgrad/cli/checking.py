"""symgrad check"""

from pathlib import Path
from typing import Any

import click

from symgrad.cli.inputs import is_file, problem_from, problem_options
from symgrad.cli.outputs import (
    Output,
    json_option,
    output_options,
    progress,
    show,
    spare_inputs,
    wrote,
)
from symgrad.cli.program import Command


@click.command(cls=Command)
@click.argument("sources", metavar="FILE-OR-FOLDER...", nargs=-1, required=True)
@click.option("--problem", metavar="FILE", help="The statement that was set, or its cost.")
@click.option("--macros", metavar="FILE", type=Path, help="The course's preamble, for its macros.")
@click.option("--encoding", metavar="NAME", help="Of files that are not Unicode, as in cp1251.")
@click.option("--answer", metavar="FORMULA", help="Check this gradient of the COST given.")
@problem_options
@json_option
@output_options
@click.pass_context
def check(
    ctx: click.Context,
    sources: tuple[str, ...],
    problem: str | None,
    macros: Path | None,
    encoding: str | None,
    answer: str | None,
    wrt: tuple[str, ...],
    let: tuple[str, ...],
    as_json: bool,
    output: Output,
) -> None:
    """Check hand derivations line by line, or one answer.

    \b
      symgrad check homework.tex
      symgrad check export.zip --problem problem.tex --macros course.sty
      symgrad check "||A x - b||^2" --wrt x --answer "2 A^T (A x - b)"

    -o feedback.html shows the text with each line marked. For a folder or a .zip file, -o names
    a .csv file or a folder for the marks and the feedback pages.
    """
    from symgrad import checks
    from symgrad.checking import is_pile

    spare_inputs(output.path, [*sources, problem or "", macros or ""])
    statement = Path(problem) if problem and is_file(problem) else problem
    context: dict[str, Any] = {
        "problem": statement,
        "let": let,
        "macros": macros,
        "encoding": encoding,
    }
    has_pile = any(is_pile(Path(source)) for source in sources)
    if answer is not None:
        if len(sources) > 1 or problem or macros or encoding:
            raise click.UsageError(
                "--answer goes with one cost, in quotes, and no --problem, --macros or --encoding."
            )
        report = problem_from(sources[0], wrt, let).check(answer)
    elif wrt:
        raise click.UsageError("--wrt goes with a cost and --answer FORMULA.")
    elif len(sources) > 1 or has_pile or _is_table(output.path):
        ctx.exit(_grade(sources, has_pile, context, as_json, output))
    else:
        report = checks.check(Path(sources[0]), **context)
    show(report, as_json)
    output.save(report)
    ctx.exit(report.exit_status)


def _is_table(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".csv"


def _grade(
    sources: tuple[str, ...],
    has_pile: bool,
    context: dict[str, Any],
    as_json: bool,
    output: Output,
) -> int:
    from symgrad.checks import grade
    from symgrad.output import pages_folder

    is_summary = output.path and output.path.suffix and not _is_table(output.path)
    usual = Path("feedback") if has_pile else None
    marks = output.path if output.path and not is_summary else usual
    counter = progress("submissions")
    gradebook = grade(sources, output=marks, progress=lambda *p: counter(*p[:2]), **context)
    for mark in () if marks or as_json else gradebook.marks:
        show(mark)
        click.echo()
    show(gradebook, as_json)
    for path in dict.fromkeys([marks, pages_folder(marks)] if marks else ()):
        wrote(path)
    if is_summary:
        output.save(gradebook)
    return gradebook.exit_status
