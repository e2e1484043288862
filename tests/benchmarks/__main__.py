"""Time symgrad beside its peers: python -m tests.benchmarks [ROW ...] [--rounds N]."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

# Each row is a function of the same name in one of these modules.
ROWS = {
    "derivation": "deriving",
    "derive-command": "deriving",
    "objective": "objectives",
    "least-squares": "fitting",
    "ridge": "fitting",
    "logistic": "fitting",
    "descent": "fitting",
    "nonlinear": "fitting",
    "category": "fitting",
    "fit-command": "fitting",
    "memory": "fitting",
    "check": "growth",
    "sheet": "growth",
    "page": "growth",
    "long-formulas": "growth",
}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of: {', '.join(ROWS)}")
    parser.add_argument("--rounds", type=int, default=5, help="turns that each side gets")
    options = parser.parse_args()
    if unknown := [row for row in options.rows if row not in ROWS]:
        parser.error(f"no row is called {unknown[0]}")
    # These hold OpenBLAS to slow kernels, and it reads them when NumPy is first imported.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    os.environ["JAX_ENABLE_X64"] = "1"
    with TemporaryDirectory() as folder:
        bench = import_module("tests.benchmarks.timing").Bench(options.rounds, Path(folder))
        for row in options.rows or ROWS:
            getattr(import_module(f"tests.benchmarks.{ROWS[row]}"), row.replace("-", "_"))(bench)
    print(f"\nGoals missed: {'; '.join(bench.missed) or 'none'}")
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
