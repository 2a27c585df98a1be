"""NVIDIA's PhysX as the engine of a MuJoCo model. These modules need the `physx` extra."""
