"""What is drawn at random for a kitchen: its layout, its style and where things stand."""
