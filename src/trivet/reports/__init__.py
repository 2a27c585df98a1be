"""Comparisons, tables and pages: pure functions of run folders, with no simulator."""
