"""RoboCasa itself, run as a child process in the interpreter where the user installed it."""
