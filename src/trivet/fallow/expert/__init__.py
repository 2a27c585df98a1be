"""The privileged baseline. It reads object poses, and acts only through the public action."""
