"""LeRobot checkpoints as policies. The `lerobot` package is imported only when one is loaded."""
