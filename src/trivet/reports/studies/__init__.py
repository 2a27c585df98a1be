"""What a study shows, worked out from its run folders alone."""
