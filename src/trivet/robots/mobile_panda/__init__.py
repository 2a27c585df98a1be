"""RoboCasa365's robot: its model, its compiled controller and the object that drives it."""
