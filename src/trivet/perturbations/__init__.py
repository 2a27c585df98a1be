"""What every simulator's perturbations share: their random draws, and changes to a MuJoCo model or an image."""
