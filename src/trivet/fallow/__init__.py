"""Fallow: one Panda arm, a preparation station and five physically audited tasks."""
