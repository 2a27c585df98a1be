"""The RoboCasa365 suite: its contract, and its tasks in the built-in kitchens or the official simulator."""
