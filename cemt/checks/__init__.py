"""Rules that need no model and no labels."""

from cemt.checks.checker import Check, Checked, Checker, check
from cemt.checks.glossary import Glossary
from cemt.corpus.findings import Finding

__all__ = ["Check", "Checked", "Checker", "Finding", "Glossary", "check"]
