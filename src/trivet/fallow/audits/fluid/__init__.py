"""A particle fluid in Warp, to check the pouring model against. It shares none of its mathematics."""
