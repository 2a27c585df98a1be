"""Timings against peers. Each module here with a `measure` function adds rows to `make bench`."""
