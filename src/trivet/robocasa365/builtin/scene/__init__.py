"""What a task's function uses to arrange its kitchen and place the robot."""
