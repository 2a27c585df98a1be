"""The Panda and its controllers, on a mobile base and on a pedestal."""
