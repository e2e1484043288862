"""The `symgrad` command. Each subcommand imports what it needs only when it runs."""

from symgrad.cli.checking import check
from symgrad.cli.deriving import derive
from symgrad.cli.program import CommandGroup
from symgrad.cli.publishing import serve, sheet
from symgrad.cli.solving import fit, solve

main = CommandGroup("symgrad", [derive, check, fit, solve, sheet, serve])
