"""Finds the convention that a signature gets wrong, by trying the alternatives on live episodes."""
