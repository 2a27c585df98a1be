"""The Panda and its controllers, on MuJoCo."""
