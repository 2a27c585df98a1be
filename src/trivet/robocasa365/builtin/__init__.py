"""RoboCasa365 in Trivet's own generated kitchens."""
