"""Signatures, conventions, observations, the environment protocol and errors. Imports no simulator."""
