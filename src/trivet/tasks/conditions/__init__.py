"""The tests that success rules and stages are made of. Each has `holds(world)`."""
