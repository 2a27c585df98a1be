"""Trivet's data in other projects' formats."""
