"""Formulas, tables and data sets."""
