"""Episodes in the Rerun viewer, from their records or as they are played."""
