"""A task's scene as a file that other tools can open and edit, and that a `Session` can run."""
