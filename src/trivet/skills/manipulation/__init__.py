"""What an expert does with its hand: picking, placing, working doors and controls, and using tools."""
