"""The conditions that are about a kitchen, in either simulator. `trivet.tasks.conditions` has the general ones."""
