"""Path tracing with Mitsuba, for the `pathtrace` extra."""
