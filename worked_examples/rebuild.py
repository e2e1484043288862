"""Build every sheet as Markdown, and the index: python worked_examples/rebuild.py [FOLDER]"""

import sys
import tomllib
from pathlib import Path

from symgrad.sheets import sheet

HERE = Path(__file__).parent
SHEETS = sorted((HERE / "sheets").glob("*.toml"))
INDEX = """# Worked examples

Each page is built by `symgrad sheet` from the file beside it in this table. Every formula, number
and figure in a solution is symgrad's output. The tables in `sheets/` are made up.

| Page | Exercises | Source |
|---|---|---|
{rows}

To rebuild them all, run `python worked_examples/rebuild.py`. To write your own, see
[Sheets](../docs/sheets.md).
"""


def index_row(source: Path) -> str:
    table = tomllib.loads(source.read_text(encoding="utf-8"))
    exercises = "; ".join(exercise["title"] for exercise in table["exercise"])
    link = f"[{source.name}](sheets/{source.name})"
    return f"| [{table['title']}]({source.stem}.md) | {exercises} | {link} |"


def index() -> str:
    return INDEX.format(rows="\n".join(map(index_row, SHEETS)))


def rebuild(folder: Path) -> None:
    for source in SHEETS:
        print(sheet(source).save(folder / f"{source.stem}.md"))
    (folder / "README.md").write_text(index(), encoding="utf-8")


if __name__ == "__main__":
    rebuild(Path(sys.argv[1]) if sys.argv[1:] else HERE)
