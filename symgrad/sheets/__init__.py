"""Problem sheets and their solutions, built from one TOML file."""

from symgrad.sheets.building import Sheet, sheet
