"""One command, or group of commands, in each module. Each has `register(app)` and imports its work when called."""
