"""The scripted expert, which reads the true state and acts only through the public action."""
