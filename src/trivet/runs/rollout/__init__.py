"""One episode: who acts in it, its loop and its record."""
