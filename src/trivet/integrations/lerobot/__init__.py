"""Turns runs into a LeRobot v3.0 dataset."""
