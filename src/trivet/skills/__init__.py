"""The motions that experts are made of. They read privileged state, and act only through the public action."""
