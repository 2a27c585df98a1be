"""Intervals and tests for success rates."""
