"""symgrad sheet and symgrad serve"""

import sys
from importlib.util import find_spec
from pathlib import Path
from threading import Thread

import click

from symgrad.cli.outputs import Output, output_options, progress, show, spare_inputs
from symgrad.cli.program import Command
from symgrad.errors import SymgradError


@click.command(cls=Command)
@click.argument("source", metavar="SHEET.toml", type=click.Path(path_type=Path))
@click.option("--no-solutions", is_flag=True, help="Only the questions.")
@output_options
def sheet(source: Path, no_solutions: bool, output: Output) -> None:
    """Build a problem sheet and its solutions from one source.

    \b
      symgrad sheet week3.toml -o solutions.pdf
      symgrad sheet week3.toml -o questions.pdf --no-solutions
    """
    from symgrad.sheets import sheet as build

    built = build(source, solutions=not no_solutions, progress=progress("exercises"))
    spare_inputs(output.path, built.sources)
    output.save(built)
    if output.path is None:
        show(built)


@click.command(cls=Command)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 picks one."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def serve(port: int, no_browser: bool) -> None:
    """Derive, check and fit in a browser, on this computer only."""
    if find_spec("flask") is None:
        raise SymgradError("The page needs Flask, the extra `web`. Install it: pip install flask")
    import webbrowser

    from symgrad.web import listening

    with listening(port) as server:
        address = f"http://{server.host}:{server.port}/"
        click.echo(f"symgrad is at {address}  (Ctrl+C stops it)")
        if sys.stdout.isatty() and not no_browser:
            Thread(target=webbrowser.open, args=[address], daemon=True).start()  # it may block
        server.serve_forever()
