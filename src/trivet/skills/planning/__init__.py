"""Motion planning for the mobile Panda: kinematics, collision checks, base placement and routes."""
