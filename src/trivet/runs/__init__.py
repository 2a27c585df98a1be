"""Plans episodes, runs them, and keeps, checks and replays their records."""
