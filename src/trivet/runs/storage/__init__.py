"""The run folder: its formats, and how it is read, written and locked."""
