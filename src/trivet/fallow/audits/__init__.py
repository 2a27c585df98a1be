"""Experiments that check the simulator. They pose and push bodies freely, as nothing in an episode may."""
