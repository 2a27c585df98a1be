"""How often `trivet doctor` names a fault that was planted in a trained network. See docs/reference/doctor.md."""
