"""Formulas in x, read as people type them and never run as code."""

from neuronet.data.formula.reading import Formula, parse_formula, parse_range

__all__ = ["Formula", "parse_formula", "parse_range"]
