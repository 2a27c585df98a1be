"""Cameras: three renderers of any MuJoCo model, behind the one interface in `renderer`."""
