"""What Fallow models beside rigid bodies: heat, the oven's controls and water. Each advances once a step."""
