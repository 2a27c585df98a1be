"""A MuJoCo model as a UsdPhysics stage, and back. These modules need the `usd` extra."""
