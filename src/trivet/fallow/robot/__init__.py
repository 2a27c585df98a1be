"""The Panda on its pedestal: its model, its compiled controller and the object that drives it."""
