"""Checking a person's derivation line by line."""

from symgrad.proofread.document import check_document
from symgrad.proofread.findings import Finding, Proofreading
