"""Where jobs run: the scheduler, its executors and their processes, and the coordinator of a run."""
