"""Fallow's robot: its compiled controller and the object that drives it."""
