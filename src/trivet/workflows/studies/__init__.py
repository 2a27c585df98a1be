"""Studies: runs that differ in one thing, paired, resumable and reported on one page."""
