"""Child processes, and the messages that they exchange. `framing` and `launcher` need only Python 3.10."""
