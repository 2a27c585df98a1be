"""The preparation station: a run of kitchen units, and the hob and oven that some tasks add to it."""
