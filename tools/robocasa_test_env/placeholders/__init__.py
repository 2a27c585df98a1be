"""Boxes in place of the assets that RoboCasa downloads. They exercise its code, and say nothing about scores."""
