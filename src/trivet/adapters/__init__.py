"""Conversions between a policy's conventions and a benchmark's, and the planner that chains them."""
